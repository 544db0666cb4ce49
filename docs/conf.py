"""The settings of the manual's site, for `sphinx-build -W docs site`."""

from nearer import __version__

project, release, html_title = "nearer", __version__, "nearer"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_show_copyright = "furo", False

# The pages are Markdown that also reads well in the repository.
myst_heading_anchors, myst_enable_extensions = 3, ["html_image"]

default_role, smartquotes = "code", False
autodoc_typehints, autodoc_member_order = "none", "bysource"
napoleon_use_ivar = True

"""The works that a methods paragraph may cite."""

import re

_WORKS = {
    "Agarwal et al. 2007": "Agarwal, S., Wills, J., Cayton, L., Lanckriet, G., Kriegman, D., & "
    "Belongie, S. (2007). Generalized non-metric multidimensional scaling. Proceedings of the "
    "11th International Conference on Artificial Intelligence and Statistics.",
    "Benjamini and Hochberg 1995": "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false "
    "discovery rate: A practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society B, 57, 289-300.",
    "Carroll and Chang 1970": "Carroll, J. D., & Chang, J.-J. (1970). Analysis of individual "
    "differences in multidimensional scaling via an N-way generalization of “Eckart-Young” "
    "decomposition. Psychometrika, 35, 283-319.",
    "Clopper and Pearson 1934": "Clopper, C. J., & Pearson, E. S. (1934). The use of confidence "
    "or fiducial limits illustrated in the case of the binomial. Biometrika, 26, 404-413.",
    "Firth 1993": "Firth, D. (1993). Bias reduction of maximum likelihood estimates. Biometrika, "
    "80, 27-38.",
    "Gower 1975": "Gower, J. C. (1975). Generalized Procrustes analysis. Psychometrika, 40, 33-51.",
    "Hebart et al. 2020": "Hebart, M. N., Zheng, C. Y., Pereira, F., & Baker, C. I. (2020). "
    "Revealing the multidimensional mental representations of natural objects underlying human "
    "similarity judgements. Nature Human Behaviour, 4, 1173-1185.",
    "Jain et al. 2016": "Jain, L., Jamieson, K., & Nowak, R. (2016). Finite sample prediction "
    "and recovery bounds for ordinal embedding. Advances in Neural Information Processing "
    "Systems, 29.",
    "Knoblauch and Maloney 2008": "Knoblauch, K., & Maloney, L. T. (2008). MLDS: Maximum "
    "likelihood difference scaling in R. Journal of Statistical Software, 25(2), 1-26.",
    "Leimkuhler and Matthews 2013": "Leimkuhler, B., & Matthews, C. (2013). Rational "
    "construction of stochastic numerical methods for molecular sampling. Applied Mathematics "
    "Research eXpress, 2013(1), 34-56.",
    "Luce 1959": "Luce, R. D. (1959). Individual choice behavior: A theoretical analysis. Wiley.",
    "Maloney and Yang 2003": "Maloney, L. T., & Yang, J. N. (2003). Maximum likelihood "
    "difference scaling. Journal of Vision, 3(8), 573-585.",
    "Tamuz et al. 2011": "Tamuz, O., Liu, C., Belongie, S., Shamir, O., & Kalai, A. T. (2011). "
    "Adaptively learning the crowd kernel. Proceedings of the 28th International Conference on "
    "Machine Learning.",
    "Terada and von Luxburg 2014": "Terada, Y., & von Luxburg, U. (2014). Local ordinal "
    "embedding. Proceedings of the 31st International Conference on Machine Learning.",
    "van der Maaten and Weinberger 2012": "van der Maaten, L., & Weinberger, K. (2012). "
    "Stochastic triplet embedding. IEEE International Workshop on Machine Learning for Signal "
    "Processing.",
}


def references(text: str) -> list[str]:
    """Return the works that a text cites, as "(Luce, 1959)" or "Luce (1959)", in order."""
    plain = re.sub(r"[(),]", "", text)
    return [work for citation, work in _WORKS.items() if citation in plain]

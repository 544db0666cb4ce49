"""Signs that a reading is wrong, which often take all its tables to see."""

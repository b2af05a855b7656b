"""For models beyond exact inference: finding labels that obey the hard rules, and improving them part by part."""

"""Fits the judge's adapter, heads, calibration and thresholds. Run it with `./dev fit`."""

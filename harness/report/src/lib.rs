//! Triage, JUnit, GitHub and HTML reports of fwdcheck runs.

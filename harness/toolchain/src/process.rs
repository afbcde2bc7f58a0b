//! Running a real tool with a time-out.

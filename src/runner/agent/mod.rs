//! Agent programs.

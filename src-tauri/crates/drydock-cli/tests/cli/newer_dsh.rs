//! Homes that a newer DSH has used.

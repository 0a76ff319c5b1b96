//! Homes that Drydock only reads.

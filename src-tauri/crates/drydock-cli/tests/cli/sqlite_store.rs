//! Homes whose DSH keeps sessions in SQLite.

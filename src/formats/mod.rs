//! Files that people and other tools write.

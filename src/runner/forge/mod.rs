//! Hosts of pull requests.

//! Finds the tests in folders and archives. It knows nothing about solving them.

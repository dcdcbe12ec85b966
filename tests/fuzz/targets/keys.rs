#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| solverd::fuzz::problem("keys", bytes));

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| podfit::fuzzing::helm_template(data));

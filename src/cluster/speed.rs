//! Measures how fast this machine runs ordinary code, so that workers can be compared.

use std::hint::black_box;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// The steps of one sample, which takes about a millisecond.
const STEPS: u32 = 200_000;
/// A busy machine slows most samples, so the fastest of many counts.
const SAMPLES: usize = 30;

/// Steps for each microsecond of CPU time. Each does arithmetic, a branch and a random access.
pub(super) fn measure() -> f64 {
    fail::fail_point!("worker-speed", |speed| speed
        .and_then(|text| text.parse().ok())
        .unwrap_or(1.0));
    let mut table = vec![1_u64; 1 << 15];
    let mut sample = || {
        let (start, mut state) = (cpu_time(), black_box(1_u64));
        for _ in 0..STEPS {
            let cell = &mut table[(state >> 49) as usize];
            state = state.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(*cell);
            if state & (1 << 40) == 0 {
                *cell = black_box(state);
            }
        }
        cpu_time().saturating_sub(start)
    };
    let fastest = (0..SAMPLES).map(|_| sample()).min().unwrap_or_default();
    f64::from(STEPS) / fastest.as_micros().max(1) as f64
}

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

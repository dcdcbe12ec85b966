//! Turns a probability into its cost, −ln(1 − p), as a whole number.
//!
//! Whole costs make the solver and its proof exact, so the only rounding in an answer happens
//! here. The logarithm uses nothing but IEEE 754 arithmetic, which gives the same bits on every
//! CPU; a platform's `ln` does not, and its last bit could break a tie the other way.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LN_10};

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};

use crate::sys::memory;

/// A cost in units of [`NAT`]. A probability's cost is even, and is off by less than 20 units.
pub(super) type Cost = i64;

/// The cost of dividing the chance of survival by e.
pub(super) const NAT: f64 = (1u64 << 52) as f64;

/// The cost of p = 1.
pub(super) const INFINITE: Cost = Cost::MAX;

/// The statement writes probabilities in steps of 1 / `STEPS`.
pub(super) const STEPS: u32 = 100_000;
const DECIMALS: usize = 5;

/// The cost of a probability that starts with more nines than this would overflow.
pub(super) const MAX_NINES: usize = 800;

/// The ends of the range of a row.
pub(super) struct Extremes {
    pub(super) largest: Cost,
    /// The least and the greatest probability.
    pub(super) steps: (u32, u32),
}

/// Writes the cost of each probability in `steps`.
pub(super) fn of_steps(level: Level, steps: &[u32], costs: &mut [Cost]) -> Extremes {
    dispatch!(level, _ => of_steps_inlined(steps, costs))
}

/// The same as [`of_steps`] and twice as fast, once a table has been made for the process.
pub(super) fn look_up(level: Level, steps: &[u32], costs: &mut [Cost]) -> Extremes {
    static TABLE: OnceLock<Vec<Cost>> = OnceLock::new();
    let table = TABLE.get_or_init(|| {
        let mut table = memory::about_to_fill(STEPS as usize + 1);
        dispatch!(level, _ => table.extend((0..STEPS + 1).map(of_step)));
        table
    });
    for (&p, cost) in steps.iter().zip(costs) {
        *cost = table[p as usize];
    }
    dispatch!(level, _ => extremes(steps))
}

/// Free of branches and calls, so that the compiler vectorises it for each instruction set.
#[inline(always)]
fn of_steps_inlined(steps: &[u32], costs: &mut [Cost]) -> Extremes {
    for (&p, cost) in steps.iter().zip(costs) {
        *cost = of_step(p);
    }
    extremes(steps)
}

#[inline(always)]
fn extremes(steps: &[u32]) -> Extremes {
    let (mut least, mut greatest) = (STEPS, 0);
    for &p in steps {
        (least, greatest) = (least.min(p), greatest.max(p));
    }
    Extremes { largest: of_step(greatest), steps: (least, greatest) }
}

#[inline(always)]
fn of_step(p: u32) -> Cost {
    let safe_steps = STEPS.cast_signed() - p.cast_signed();
    if safe_steps == 0 { INFINITE } else { of_survival(f64::from(safe_steps)) }
}

/// The cost of the probability that has these ASCII digits after `0.`, or `None` beyond
/// [`MAX_NINES`]. It takes 1 − p in decimal, where no digit is lost however near p is to 1.
pub(super) fn of_decimals(digits: impl Iterator<Item = u8>) -> Option<Cost> {
    const KEPT: usize = 18;
    let mut digits = digits.map(|digit| u64::from(digit - b'0')).peekable();
    let nines = std::iter::from_fn(|| digits.next_if_eq(&9)).count();
    let rest = (0..KEPT).fold(0, |rest, _| rest * 10 + digits.next().unwrap_or(0));

    // 1 − p = survival / 10^(nines + KEPT). Whole steps stay whole, so that a probability has
    // the same cost in every spelling.
    let survival = 10u64.pow(KEPT as u32) - rest;
    let further_nines = nines.saturating_sub(DECIMALS);
    let step = 10u64.pow((KEPT + nines - further_nines - DECIMALS) as u32);
    let safe_steps = (survival / step) as f64 + (survival % step) as f64 / step as f64;
    (nines <= MAX_NINES)
        .then(|| of_survival(safe_steps) + further_nines as Cost * ((LN_10 * NAT) as Cost))
}

/// The cost of a chance of survival of `safe_steps / STEPS`.
#[inline(always)]
fn of_survival(safe_steps: f64) -> Cost {
    (const { ln(STEPS as f64) } - ln(safe_steps)).max(0) & !1
}

/// ln x in units of [`NAT`], for a positive, normal x.
#[inline(always)]
const fn ln(x: f64) -> Cost {
    // x = 2^exponent · m, where m lies between √½ and √2.
    let bits = x.to_bits().cast_signed();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits().cast_signed()) >> 52;
    let m = f64::from_bits((bits - (exponent << 52)).cast_unsigned());

    // ln m = 2 (s + s³/3 + s⁵/5 + …). As |s| < 0.172, ten terms leave less than 1e-17.
    let s = (m - 1.0) / (m + 1.0);
    let z = s * s;
    let z2 = z * z;
    let even = 2.0 + z2 * (2.0 / 5.0 + z2 * (2.0 / 9.0 + z2 * (2.0 / 13.0 + z2 * (2.0 / 17.0))));
    let odd =
        2.0 / 3.0 + z2 * (2.0 / 7.0 + z2 * (2.0 / 11.0 + z2 * (2.0 / 15.0 + z2 * (2.0 / 19.0))));
    let ln_m = s * (even + z * odd);

    // Between 1 and 2, consecutive floats are one unit apart.
    let units = (1.5 + ln_m).to_bits().cast_signed() - 1.5f64.to_bits().cast_signed();
    exponent * (LN_2 * NAT).round() as Cost + units
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(decimals: &str) -> Cost {
        of_decimals(decimals.bytes()).unwrap()
    }

    fn all_costs(level: Level) -> Vec<Cost> {
        let steps: Vec<u32> = (0..=STEPS).collect();
        let mut costs = vec![0; steps.len()];
        assert_eq!(of_steps(level, &steps, &mut costs).largest, INFINITE);
        costs
    }

    #[test]
    fn every_step_has_its_logarithm_however_it_is_spelled() {
        let costs = all_costs(Level::new());
        assert_eq!(costs[0], 0);
        for p in 0..STEPS {
            let cost = costs[p as usize];
            let expected = -(f64::from(STEPS - p) / f64::from(STEPS)).ln();
            assert!((cost as f64 - expected * NAT).abs() < 20.0, "{p}");
            assert_eq!(of(&format!("{p:05}000")), cost, "{p}");
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_costs() {
        let scalar: Vec<_> = (0..=STEPS).map(|p| of_step(std::hint::black_box(p))).collect();
        for level in super::super::kernels::levels() {
            assert!(all_costs(level) == scalar, "{level:?}");
        }
    }

    #[test]
    fn the_table_has_the_same_costs() {
        let steps: Vec<u32> = (0..=STEPS).collect();
        let mut costs = vec![0; steps.len()];
        assert_eq!(look_up(Level::new(), &steps, &mut costs).largest, INFINITE);
        assert!(costs == all_costs(Level::new()));
    }

    #[test]
    fn no_digit_is_lost_near_one() {
        for nines in [5, 6, 17, 30, MAX_NINES] {
            let nines_then = |rest| of(&("9".repeat(nines) + rest));
            assert!((nines_then("") as f64 / NAT - nines as f64 * LN_10).abs() < 1e-12);
            assert!(((nines_then("75") - nines_then("5")) as f64 / NAT - LN_2).abs() < 1e-14);
        }
        assert_eq!(of_decimals("9".repeat(MAX_NINES + 1).bytes()), None);
    }
}

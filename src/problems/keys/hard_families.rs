//! Holds the solver to a number of steps, on the kinds of costs that make augmenting paths long.

use fearless_simd::Level;

use super::cost::{self, STEPS};
use super::matrix::{Draft, Matrix};
use super::meter::Meter;
use super::{kernels, proof, solve};
use crate::job::Deadline;
use crate::problems::random::Random;

/// A probability, by the places of its keyhole and key between 0 and 1, and a random number there.
/// It is rounded to five decimals and into the statement's range, unless it is [`SURE`].
type Family = fn(f64, f64, f64) -> f64;

const SURE: f64 = f64::INFINITY;

/// Each family with the most rows a keyhole that it may take at a size of 400. Paths alone take up to 200.
const FAMILIES: [(&str, Family, usize); 12] = [
    ("product", |x, y, _| x * y, 28),
    ("noisy product", |x, y, noise| 0.999 * x * y + 0.001 * noise, 30),
    ("product of two decimals", |x, y, _| (99.0 * x * y).round() / 100.0, 29),
    ("sum", |x, y, _| (x + y) / 2.0, 30),
    ("distance", |x, y, _| (x * x - y).abs(), 30),
    ("nearness", |x, y, _| 1.0 - (x - y).abs(), 31),
    ("rank two", |x, y, _| (x * y + (7.0 * x).fract() * (11.0 * y).fract()) / 2.0, 26),
    ("minimum", |x, y, _| x.min(y), 24),
    ("outliers", |x, y, noise| if noise < 0.01 { 1.0 } else { 0.01 * x * y }, 27),
    ("doomed", |x, y, _| if x > 0.4 && y > 0.5 { SURE } else { x * y }, 40),
    ("eighth power", |x, y, _| (x * y).powi(8), 23),
    ("rounded equals", |x, y, _| 1.0 - x * y, 54),
];

#[derive(Clone, Copy, Debug)]
enum Layout {
    Sorted,
    Reversed,
    Transposed,
    Shuffled,
}

fn matrix(family: Family, size: usize, layout: Layout) -> Matrix {
    let mut random = Random::new(1);
    let (mut keyholes, mut keys): (Vec<_>, Vec<_>) = (1..=size).map(|i| (i, i)).unzip();
    match layout {
        Layout::Sorted | Layout::Transposed => {}
        Layout::Reversed => keyholes.reverse(),
        Layout::Shuffled => {
            [&mut keyholes, &mut keys].into_iter().for_each(|order| random.shuffle(order))
        }
    }
    let (mut draft, mut largest) = (Draft::new(size), 0);
    for (row, &keyhole) in keyholes.iter().enumerate() {
        let steps = keys.iter().map(|&key| {
            let (x, y) = (keyhole as f64 / size as f64, key as f64 / size as f64);
            let (x, y) = if matches!(layout, Layout::Transposed) { (y, x) } else { (x, y) };
            match family(x, y, random.below(1000) as f64 / 1000.0) {
                SURE => STEPS,
                p => 1 + (p * f64::from(STEPS - 2)).round() as u32,
            }
        });
        let extremes = cost::look_up(Level::new(), &steps.collect::<Vec<_>>(), draft.row(row));
        largest = largest.max(extremes.largest);
    }
    draft.finish(largest).unwrap()
}

#[test]
fn hard_families_take_few_steps() {
    let layouts = [Layout::Sorted, Layout::Shuffled, Layout::Reversed].into_iter().cycle();
    for ((name, family, most), layout) in FAMILIES.into_iter().zip(layouts) {
        let matrix = matrix(family, 400, layout);
        let mut meter = Meter::new(&matrix, Deadline::NEVER);
        let best = solve::solve_metered(Level::new(), &matrix, &mut meter).unwrap();
        assert_eq!(proof::verify(Level::new(), &matrix, &best), Ok(()), "{name}");
        let rows = meter.rows() / matrix.size();
        assert!(rows <= most, "{name}, {layout:?}: {rows} rows a keyhole");
    }
}

#[test]
fn every_instruction_set_breaks_ties_the_same_way() {
    for (name, family, _) in FAMILIES {
        for (size, layout) in [(23, Layout::Shuffled), (50, Layout::Transposed)] {
            let matrix = matrix(family, size, layout);
            let solve = |level| solve::solve(level, &matrix, Deadline::NEVER).unwrap();
            let best = solve(Level::new());
            assert_eq!(proof::verify(Level::new(), &matrix, &best), Ok(()), "{name}");
            assert!(kernels::levels().into_iter().all(|level| solve(level) == best), "{name}");
        }
    }
}

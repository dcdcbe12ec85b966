//! The records, stored by employee, so that one step of a solver covers all of them at once.

use crate::sys::memory;

/// Where each employee stands in each record. Employees count from 1, places from 0.
#[derive(Clone, Debug)]
pub(super) struct Records {
    /// The first record as it was written.
    first: Vec<u32>,
    count: usize,
    /// A row of `count` places for each employee.
    places: Vec<u32>,
}

/// The employee at `place` has stood in the same record before.
#[derive(Debug)]
pub(super) struct Repeat {
    pub(super) place: usize,
}

const ABSENT: u32 = u32::MAX;

impl Records {
    /// Room for `count` records, each of which must then be [`set`](Self::set).
    pub(super) fn blank(employees: usize, count: usize) -> Self {
        Self { first: vec![0; employees], count, places: memory::filled(ABSENT, employees * count) }
    }

    /// Stores record `index`, which lists a number from 1 to n for each of the n places.
    pub(super) fn set(&mut self, index: usize, record: &[u32]) -> Result<(), Repeat> {
        let (column, count) = (&mut self.places[index..], self.count);
        for (place, &employee) in record.iter().enumerate() {
            let slot = &mut column[(employee as usize - 1) * count];
            if *slot != ABSENT {
                return Err(Repeat { place });
            }
            *slot = place as u32;
        }
        if index == 0 {
            self.first.copy_from_slice(record);
        }
        Ok(())
    }

    pub(super) fn employees(&self) -> usize {
        self.first.len()
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn first(&self) -> &[u32] {
        &self.first
    }

    /// The records as they were written.
    pub(super) fn walks(&self) -> Vec<Vec<u32>> {
        let mut walks = vec![vec![0; self.employees()]; self.count];
        for employee in 1..=self.employees() as u32 {
            for (walk, &place) in walks.iter_mut().zip(self.places(employee)) {
                walk[place as usize] = employee;
            }
        }
        walks
    }

    /// The place of `employee` in each record.
    pub(super) fn places(&self, employee: u32) -> &[u32] {
        &self.places[(employee as usize - 1) * self.count..][..self.count]
    }
}

//! Checks that a list of bosses is a tree in which everybody has zero or two subordinates.

/// What an answer gives as the boss of the root.
pub(super) const NO_BOSS: i32 = -1;

/// A full binary tree of employees, who count from 1.
pub(super) struct Tree {
    root: u32,
    /// By employee; `[0, 0]` for a leaf.
    subordinates: Vec<[u32; 2]>,
    /// By employee: the size of their subtree.
    sizes: Vec<u32>,
}

/// Why a list of bosses is no answer, and whose boss shows it.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct Flaw {
    pub(super) employee: u32,
    pub(super) message: String,
}

impl Tree {
    /// Takes O(n) time. Each of the n bosses must be [`NO_BOSS`] or a number from 1 to n.
    pub(super) fn new(bosses: &[i32]) -> Result<Self, Flaw> {
        let flaw = |employee, message| Err(Flaw { employee, message });
        let mut root = None;
        let mut subordinates = vec![[0; 2]; bosses.len() + 1];
        for (employee, &boss) in (1..).zip(bosses) {
            let Ok(boss) = u32::try_from(boss) else {
                if let Some(first) = root.replace(employee) {
                    return flaw(
                        employee,
                        format!("employees {first} and {employee} both lack a boss"),
                    );
                }
                continue;
            };
            let pair = &mut subordinates[boss as usize];
            if pair[1] != 0 {
                return flaw(employee, format!("employee {boss} has more than two subordinates"));
            }
            *pair = [employee, pair[0]];
        }
        let Some(root) = root else { return flaw(1, "nobody is the root, with -1".into()) };

        let mut top_down = Vec::with_capacity(bosses.len());
        top_down.push(root);
        let mut visited = 0;
        while let Some(&boss) = top_down.get(visited) {
            match subordinates[boss as usize] {
                [0, _] => {}
                [only, 0] => {
                    return flaw(only, format!("employee {boss} has only one subordinate"));
                }
                pair => top_down.extend(pair),
            }
            visited += 1;
        }

        let mut sizes = vec![0; subordinates.len()];
        for &boss in top_down.iter().rev() {
            let [a, b] = subordinates[boss as usize];
            sizes[boss as usize] = sizes[a as usize] + 1 + sizes[b as usize];
        }
        match (1..).zip(&sizes[1..]).find(|&(_, &size)| size == 0) {
            Some((employee, _)) => {
                flaw(employee, format!("the bosses above employee {employee} go round in a circle"))
            }
            None => Ok(Self { root, subordinates, sizes }),
        }
    }

    pub(super) fn root(&self) -> u32 {
        self.root
    }

    /// The size of the subtree of `employee`.
    pub(super) fn size(&self, employee: u32) -> u32 {
        self.sizes[employee as usize]
    }

    /// The two subordinates of `boss`, the one with the larger subtree first.
    pub(super) fn subordinates(&self, boss: u32) -> Option<[u32; 2]> {
        match self.subordinates[boss as usize] {
            [0, _] => None,
            [a, b] if self.size(a) < self.size(b) => Some([b, a]),
            pair => Some(pair),
        }
    }
}

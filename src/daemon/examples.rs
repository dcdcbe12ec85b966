//! The files of `inbox-example/`, which the binary carries.

use crate::fault::MachineError;
use crate::spool::Spool;

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        [$(($path, include_str!(concat!("../../inbox-example/", $path)))),*]
    };
}

const EXAMPLES: [(&str, &str); 6] =
    embed!["01.in", "clubs/week1.in", "header.in", "keys-01.in", "round1/b/01.in", "title.in"];

pub(super) fn drop_in(spool: &Spool) -> Result<(), MachineError> {
    EXAMPLES.iter().try_for_each(|(path, text)| spool.drop_in(path.as_ref(), text.as_bytes()))
}

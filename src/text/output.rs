//! Writes integers as text, without the cost of `fmt`.

pub(crate) fn push_number(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Appends `numbers` with `separator` between them, and a line break after the last.
pub(crate) fn push_numbers(
    out: &mut Vec<u8>,
    numbers: impl IntoIterator<Item = u32>,
    separator: u8,
) {
    let start = out.len();
    for number in numbers {
        push_number(out, number);
        out.push(separator);
    }
    if out.len() > start {
        out.pop();
    }
    out.push(b'\n');
}

//! Writes integers as text, without the cost of `fmt`.

/// Appends `numbers` with a space between them and a line break after the last.
pub(crate) fn push_line<N: itoa::Integer>(out: &mut Vec<u8>, numbers: impl IntoIterator<Item = N>) {
    push_numbers(out, numbers, b' ');
}

/// Appends `numbers` with `separator` between them, and a line break after the last.
pub(crate) fn push_numbers<N: itoa::Integer>(
    out: &mut Vec<u8>,
    numbers: impl IntoIterator<Item = N>,
    separator: u8,
) {
    let start = out.len();
    let mut digits = itoa::Buffer::new();
    for number in numbers {
        out.extend_from_slice(digits.format(number).as_bytes());
        out.push(separator);
    }
    if out.len() > start {
        out.pop();
    }
    out.push(b'\n');
}

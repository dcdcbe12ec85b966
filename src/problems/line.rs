//! Writes integers as answers and generated inputs have them.

/// Appends `numbers` with a space between them and a line break after the last.
pub(super) fn push_line<N: itoa::Integer>(
    text: &mut Vec<u8>,
    numbers: impl IntoIterator<Item = N>,
) {
    let start = text.len();
    let mut digits = itoa::Buffer::new();
    for number in numbers {
        text.extend_from_slice(digits.format(number).as_bytes());
        text.push(b' ');
    }
    if text.len() > start {
        text.pop();
    }
    text.push(b'\n');
}

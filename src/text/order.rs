//! The order in which people expect names: `2` before `10`.

/// A key that sorts runs of digits by their value, and a folder's content right after the folder.
pub(crate) fn natural_key(name: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(2 * name.len() + 8);
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            // Of two numbers the longer is the larger, however long they are.
            key.extend([b'0', u8::try_from(digits.len()).unwrap_or(u8::MAX)]);
            key.extend(digits);
        } else {
            key.extend(
                run.iter().map(|&byte| if byte == b'/' { 1 } else { byte.to_ascii_lowercase() }),
            );
        }
    }
    // The name itself breaks ties, such as that of `01` and `1`.
    key.push(0);
    key.extend(name.as_bytes());
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_sort_by_value_and_folders_stay_together() {
        let sorted =
            ["0", "01", "1", "2.in", "10", "99999999999999999999999", "a/9", "a-1", "B2", "b10"];
        let mut names = sorted;
        names.reverse();
        names.sort_by_key(|name| natural_key(name));
        assert_eq!(names, sorted);
    }
}

//! Finds the names that Java insists on, so that a file may be called anything.

/// The names that one source file declares.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Declared {
    /// The type that the file must be named after.
    pub(super) public_type: Option<String>,
    /// The class with `main`, as `java` wants it: `package.Outer$Inner`.
    pub(super) main_class: Option<String>,
}

pub(super) fn declared(source: &str) -> Declared {
    let code = without_comments_and_literals(source);
    let spaced = code.replace('{', " { ").replace('}', " } ").replace(';', " ; ");
    let is_part = |c: char| c.is_alphanumeric() || "_$.{};".contains(c);
    let words: Vec<_> = spaced.split(|c| !is_part(c)).filter(|word| !word.is_empty()).collect();

    let mut found = Declared::default();
    let (mut package, mut blocks) = (String::new(), Vec::<Option<&str>>::new());
    // A declaration is the words between two of these marks.
    for declaration in words.split_inclusive(|word| ["{", "}", ";"].contains(word)) {
        let is_kind = |pair: &&[&str]| ["class", "interface", "enum", "record"].contains(&pair[0]);
        let name = declaration.windows(2).find(is_kind).map(|pair| pair[1]);
        let is_public = declaration.contains(&"public");
        match declaration {
            ["package", name, ";"] => package = format!("{name}."),
            [.., "}"] => drop(blocks.pop()),
            [.., "{"] => {
                if blocks.is_empty() && is_public {
                    found.public_type = name.map(String::from);
                }
                let is_in_public_type = blocks.first() == Some(&found.public_type.as_deref());
                let is_main = declaration.windows(2).any(|pair| pair == ["void", "main"]);
                if is_main && is_public && (found.main_class.is_none() || is_in_public_type) {
                    let classes: Vec<_> = blocks.iter().flatten().copied().collect();
                    found.main_class = Some(package.clone() + &classes.join("$"));
                }
                blocks.push(name);
            }
            _ => {}
        }
    }
    found
}

fn without_comments_and_literals(source: &str) -> String {
    const SPANS: [(&str, &str); 5] =
        [("//", "\n"), ("/*", "*/"), ("\"\"\"", "\"\"\""), ("\"", "\""), ("'", "'")];
    let (mut code, mut rest, mut closing) = (String::new(), source, None::<&str>);
    while let Some(c) = rest.chars().next() {
        let mut taken = c.len_utf8();
        match closing {
            Some(end) if rest.starts_with(end) => (closing, taken) = (None, end.len()),
            Some(end) if c == '\\' && end.starts_with(['"', '\'']) => {
                taken += rest[1..].chars().next().map_or(0, char::len_utf8);
            }
            Some(_) => {}
            None => match SPANS.iter().find(|(start, _)| rest.starts_with(start)) {
                Some(&(start, end)) => {
                    code.push(' ');
                    (closing, taken) = (Some(end), start.len());
                }
                None => code.push(c),
            },
        }
        rest = &rest[taken..];
    }
    code
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_declares_names() {
        let main = "public static void main(String[] args) { char c = '{'; }";
        for (source, public_type, main_class) in [
            (format!("public class Sum {{ {main} }}"), Some("Sum"), "Sum"),
            (format!("// public class Old {{\nclass A {{}} class B {{ {main} }}"), None, "B"),
            (
                format!("package a.b; public final class Сума<T> {{ {main} }}"),
                Some("Сума"),
                "a.b.Сума",
            ),
            (
                format!(r#"class A {{ String s = "\"}}"; static class B {{ {main} }} }}"#),
                None,
                "A$B",
            ),
            (format!("class T {{ {main} }} public class A {{ {main} }}"), Some("A"), "A"),
        ] {
            let found = declared(&source);
            assert_eq!(found.public_type.as_deref(), public_type, "{source}");
            assert_eq!(found.main_class.as_deref(), Some(main_class), "{source}");
        }
    }
}

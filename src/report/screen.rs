//! Lays text out for a terminal. No line is wider than the screen, a wide character counts as two
//! columns, and everything is made printable.

use unicode_width::UnicodeWidthStr;

use crate::text::printable;

/// Below this width nothing could be read, so the terminal is left to wrap the lines.
const NARROWEST_SCREEN: usize = 24;
/// A table drops its optional columns before it cuts names shorter than this.
const READABLE_NAME: usize = 12;
/// How many items of a list are shown.
const LISTED: usize = 10;
const GAP: &str = "  ";

pub(super) struct Screen {
    width: usize,
    text: String,
}

pub(super) struct Column {
    kind: ColumnKind,
    /// The title comes first.
    cells: Vec<String>,
    width: usize,
    is_optional: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColumnKind {
    /// It loses its middle if there is no room for it.
    Name,
    Word,
    /// It stands at the right of its column.
    Figure,
}

impl Screen {
    pub(super) fn new(width: usize) -> Self {
        Self { width: width.max(NARROWEST_SCREEN), text: String::new() }
    }

    pub(super) fn into_text(self) -> String {
        self.text
    }

    /// Starts a paragraph.
    pub(super) fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Writes one line. What does not fit goes on below, further indented.
    pub(super) fn line(&mut self, text: &str) {
        let text = printable(text.trim_end().as_bytes());
        let (mut rest, mut indent) = (text.as_str(), "");
        while indent.len() + rest.width() > self.width {
            let fitting = start_of(rest, self.width - indent.len());
            let space = fitting.rfind(' ').filter(|&at| at > fitting.len() / 2);
            let (head, tail) = rest.split_at(space.unwrap_or(fitting.len()));
            self.text.extend([indent, head.trim_end(), "\n"]);
            (rest, indent) = (tail.trim_start(), "    ");
        }
        self.text.extend([indent, rest, "\n"]);
    }

    /// Quotes the first `most` lines of a file, each cut to the screen's width.
    pub(super) fn quote(&mut self, title: &str, text: &str, most: usize) {
        if text.is_empty() {
            return self.line(&format!("{title}: (empty)"));
        }
        self.line(&format!("{title}:"));
        let mut lines = text.lines();
        for line in lines.by_ref().take(most) {
            self.line(&clipped(&printable(format!("  {line}").as_bytes()), self.width));
        }
        if lines.next().is_some() {
            self.line("  …");
        }
    }

    /// Writes the first few of `items` under a title, or nothing if there are none.
    pub(super) fn list(&mut self, title: &str, items: impl ExactSizeIterator<Item = String>) {
        let count = items.len();
        if count > 0 {
            self.line(&format!("{title}:"));
        }
        items.take(LISTED).for_each(|item| self.line(&format!("  {item}")));
        if count > LISTED {
            self.line(&format!("  and {} more", count - LISTED));
        }
    }

    pub(super) fn table(&mut self, mut columns: Vec<Column>) {
        self.fit(&mut columns);
        for row in 0..columns.first().map_or(0, |column| column.cells.len()) {
            let cells: Vec<_> = columns.iter().map(|column| column.padded(row)).collect();
            self.line(&cells.join(GAP));
        }
    }

    /// Drops optional columns from the right until the names can be read, and then cuts the names.
    fn fit(&self, columns: &mut Vec<Column>) {
        let overflows = |columns: &[Column], longest_name: usize| {
            let width = |column: &Column| match column.kind {
                ColumnKind::Name => column.width.min(longest_name),
                ColumnKind::Word | ColumnKind::Figure => column.width,
            };
            columns.iter().map(width).sum::<usize>() + GAP.len() * (columns.len() - 1) > self.width
        };
        while overflows(columns, READABLE_NAME)
            && let Some(last) = columns.iter().rposition(|column| column.is_optional)
        {
            columns.remove(last);
        }
        while overflows(columns, usize::MAX)
            && let Some(widest) = (columns.iter_mut())
                .filter(|column| column.kind == ColumnKind::Name && column.width > 1)
                .max_by_key(|column| column.width)
        {
            widest.width -= 1;
        }
    }
}

impl Column {
    pub(super) fn new(title: &str, kind: ColumnKind, cells: impl Iterator<Item = String>) -> Self {
        let cells = cells.map(|cell| printable(cell.as_bytes()));
        let cells: Vec<_> = [title.to_owned()].into_iter().chain(cells).collect();
        let width = cells.iter().map(|cell| cell.width()).max().unwrap_or_default();
        Self { kind, cells, width, is_optional: false }
    }

    /// Lets a narrow screen leave the column out.
    pub(super) fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    fn padded(&self, row: usize) -> String {
        let cell = without_middle(&self.cells[row], self.width);
        let padding = " ".repeat(self.width.saturating_sub(cell.width()));
        if self.kind == ColumnKind::Figure { padding + &cell } else { cell + &padding }
    }
}

/// `text`, or as much of its start as fits in `width` columns with an ellipsis.
pub(super) fn clipped(text: &str, width: usize) -> String {
    if text.width() <= width {
        text.to_owned()
    } else {
        format!("{}…", start_of(text, width - 1))
    }
}

/// Names differ at both ends: an author's folder comes first, and a test's number last.
fn without_middle(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let start = start_of(text, width / 2);
    let room = width - 1 - start.width();
    let ends = text.char_indices().rev().map(|(at, _)| &text[at..]);
    format!("{start}…{}", ends.take_while(|end| end.width() <= room).last().unwrap_or_default())
}

/// The longest start of `text` that fits. A string's width is not the sum of its characters'.
fn start_of(text: &str, width: usize) -> &str {
    let starts = text.char_indices().map(|(at, c)| &text[..at + c.len_utf8()]);
    starts.take_while(|start| start.width() <= width).last().unwrap_or_default()
}

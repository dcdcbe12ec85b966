//! Views of a judgement: the terminal's tables, the pages, the standings and authors' texts.

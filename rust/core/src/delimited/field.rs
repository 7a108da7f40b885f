//! Finding one field, with or without quotation marks.

use super::ends::{Ends, is_end};

/// A field without its quotation marks and padding.
pub struct Field<'a> {
    pub text: &'a [u8],
    /// Whether `text` was in quotation marks, so that it may hold doubled ones and line ends.
    pub quoted: bool,
    /// Where the separator, the line end or the end of the text is.
    pub end: usize,
}

/// The first place from `at` on that is not padding.
#[inline(always)]
pub fn skip_padding(text: &[u8], mut at: usize, separator: u8) -> usize {
    while text.get(at).is_some_and(|&byte| byte == b' ' || (byte == b'\t' && separator != b'\t')) {
        at += 1;
    }
    at
}

/// The field that starts at `at`, or `None` if its quotation mark does not close.
#[inline(always)]
pub fn field_at(text: &[u8], at: usize, separator: u8) -> Option<Field<'_>> {
    if text.get(at) == Some(&b'"') {
        let close = closing_quote(text, at + 1)?;
        let inside = &text[at + 1..close];
        let end =
            if separator == b' ' { close + 1 } else { skip_padding(text, close + 1, separator) };
        if text.get(end).is_none_or(|&byte| is_end(byte, separator)) {
            return Some(Field { text: trim(inside), quoted: true, end });
        }
        // `"Bo" Smith` is text as it stands, but across lines the marks belong to two fields.
        if inside.iter().any(|&byte| is_end(byte, b'\n')) {
            return None;
        }
    }
    let end = Ends::starting_at(at, text, separator).pop();
    Some(Field { text: trim(&text[at..end]), quoted: false, end })
}

fn closing_quote(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += text[at..].iter().position(|&byte| byte == b'"')?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

/// Drops spaces, the NULs of fixed-width exports and DOS's end-of-file mark at either end.
#[inline(always)]
fn trim(mut text: &[u8]) -> &[u8] {
    let padding = |byte: u8| matches!(byte, 0 | 0x1a | b'\t'..=b'\r' | b' ');
    while let [first, rest @ ..] = text
        && padding(*first)
    {
        text = rest;
    }
    while let [rest @ .., last] = text
        && padding(*last)
    {
        text = rest;
    }
    text
}

//! Reading the records of one block.

use multiversion::multiversion;

use super::blocks::line_ends;
use super::ends::{Ends, is_end};
use super::field::{Field, field_at, skip_padding};
use super::{Dialect, number};
use crate::{Result, Stop};

const LINES_PER_POLL: usize = 4096;

/// The text cells of one column in one block. Lines after the last such cell have no start.
#[derive(Default)]
pub struct TextRun {
    pub starts: Vec<u32>,
    pub bytes: Vec<u8>,
}

impl TextRun {
    #[inline(never)]
    fn push(&mut self, line: usize, text: &[u8], quoted: bool) {
        while self.starts.len() <= line {
            self.starts.push(self.bytes.len() as u32);
        }
        let mut rest = text;
        while let Some(quote) = quoted.then(|| rest.iter().position(|&b| b == b'"')).flatten() {
            self.bytes.extend_from_slice(&rest[..=quote]);
            rest = &rest[quote + 2..];
        }
        self.bytes.extend_from_slice(rest);
    }
}

pub struct BlockColumn<'a> {
    /// Empty for a column that is all text.
    numbers: &'a mut [f64],
    pub text: TextRun,
}

impl<'a> BlockColumn<'a> {
    pub fn new(numbers: Option<&'a mut [f64]>) -> Self {
        Self { numbers: numbers.unwrap_or_default(), text: TextRun::default() }
    }

    /// `onward` is the text from the start of the field to the end of the block.
    #[inline(always)]
    fn store(&mut self, line: usize, field: &Field<'_>, onward: &[u8], decimal: u8) {
        if let Some(slot) = self.numbers.get_mut(line) {
            let value = number::parse(onward, field.text.len(), decimal);
            *slot = value.unwrap_or(f64::NAN);
            if value.is_some() {
                return;
            }
        }
        if !field.text.is_empty() {
            self.text.push(line, field.text, field.quoted);
        }
    }

    fn clear(&mut self, lines: std::ops::Range<usize>) {
        if let Some(slots) = self.numbers.get_mut(lines) {
            slots.fill(f64::NAN);
        }
    }
}

pub struct Lines<'a> {
    pub text: &'a [u8],
    pub dialect: Dialect,
    pub fields: &'a mut [u32],
    pub columns: Vec<BlockColumn<'a>>,
}

/// Reads every record, and returns the line of the first whose quotation mark does not close.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt"))]
pub fn read(lines: &mut Lines<'_>, stop: &Stop) -> Result<Option<usize>> {
    lines.read_all(stop)
}

impl Lines<'_> {
    #[inline(always)]
    fn read_all(&mut self, stop: &Stop) -> Result<Option<usize>> {
        let (mut at, mut line) = (0, 0);
        while line < self.fields.len() {
            if line % LINES_PER_POLL == 0 {
                stop.check()?;
            }
            let Some((end, quoted)) = self.read_record(at, line) else { return Ok(Some(line)) };
            let record = &self.text[at..end];
            let further = if quoted { line_ends(record) } else { 0 };
            if further > 0 {
                if swallows_rows(record, self.dialect.separator, self.fields[line]) {
                    return Ok(Some(line));
                }
                self.columns.iter_mut().for_each(|c| c.clear(line + 1..line + 1 + further));
            }
            line += 1 + further;
            at = self.text.len().min(end + 1 + usize::from(self.text[end..].starts_with(b"\r\n")));
        }
        Ok(None)
    }

    /// Returns where the record ends and whether it has a quoted field.
    #[inline(always)]
    fn read_record(&mut self, mut at: usize, line: usize) -> Option<(usize, bool)> {
        let (text, Dialect { separator, decimal }) = (self.text, self.dialect);
        let mut ends = Ends::starting_at(at, text, separator);
        let (mut fields, mut quoted) = (0, false);
        loop {
            let mut end = ends.pop();
            // Most fields have neither quotation marks nor padding.
            if let Some(column) = self.columns.get_mut(fields)
                && let [b'#'..=u8::MAX, ..] = text[at..end]
                && text[end - 1] > b' '
            {
                let bare = Field { text: &text[at..end], quoted: false, end };
                column.store(line, &bare, &text[at..], decimal);
            } else {
                let field = field_at(text, skip_padding(text, at, separator), separator)?;
                if field.end != end {
                    end = field.end;
                    ends = Ends::starting_at(end + 1, text, separator);
                }
                quoted |= field.quoted;
                if let Some(column) = self.columns.get_mut(fields) {
                    let start = field.text.as_ptr().addr() - text.as_ptr().addr();
                    column.store(line, &field, &text[start..], decimal);
                }
            }
            (at, fields) = (end, fields + 1);
            if text.get(at) != Some(&separator) {
                break;
            }
            at += 1;
            if separator == b' '
                && text
                    .get(skip_padding(text, at, separator))
                    .is_none_or(|&byte| is_end(byte, b'\n'))
            {
                at = skip_padding(text, at, separator);
                break;
            }
        }
        self.columns.iter_mut().skip(fields).for_each(|column| column.clear(line..line + 1));
        self.fields[line] = fields as u32;
        Some((at, quoted))
    }
}

/// Whether every line of a record is a whole row by itself, as when two ditto marks pair up.
fn swallows_rows(record: &[u8], separator: u8, fields: u32) -> bool {
    let mut lines = record.split(|&byte| is_end(byte, b'\n')).filter(|line| !line.is_empty());
    fields > 2 && lines.all(|line| line.split(|&byte| byte == separator).count() == fields as usize)
}

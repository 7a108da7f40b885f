//! Lines of delimited text, in which no cell is a formula.

use rayon::prelude::*;

use super::{Cell, Column, row_count};
use crate::Result;

const CELLS_A_TASK: usize = 1 << 14;

/// The columns' rows, in several runs of lines.
///
/// # Errors
/// If the columns differ in length.
pub fn lines(columns: &[Column], separator: u8) -> Result<Vec<Vec<u8>>> {
    let (rows, step) = (row_count(columns)?, CELLS_A_TASK / columns.len().max(1) + 8);
    let run = |first: usize| {
        let mut out = Vec::with_capacity(8 * CELLS_A_TASK);
        for row in first..rows.min(first + step) {
            for column in columns {
                match column.cell(row) {
                    Cell::Empty => {}
                    Cell::Number(number) => {
                        let mut buffer = zmij::Buffer::new();
                        let digits = buffer.format(number).as_bytes();
                        out.extend_from_slice(digits.strip_suffix(b".0").unwrap_or(digits));
                    }
                    Cell::Integer(integer) => {
                        out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
                    }
                    Cell::Text(text) => push_text(&mut out, text),
                }
                out.push(separator);
            }
            out.pop();
            out.push(b'\n');
        }
        out
    };
    Ok((0..rows).into_par_iter().step_by(step).map(run).collect())
}

fn push_text(out: &mut Vec<u8>, text: &str) {
    // Every usual separator, so that text stays in one cell whichever a spreadsheet expects.
    let breaks = |byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\r' | b'\n');
    let quote = text.bytes().any(breaks).then_some(b'"');
    out.extend(quote);
    out.extend(would_run(text).then_some(b'\''));
    match quote {
        Some(_) => out.extend_from_slice(text.replace('"', "\"\"").as_bytes()),
        None => out.extend_from_slice(text.as_bytes()),
    }
    out.extend(quote);
}

/// Whether a spreadsheet would take it for a formula. A signed number, such as -1, is harmless.
fn would_run(text: &str) -> bool {
    let signed_number = || {
        text.strip_prefix(['-', '+']).is_some_and(|number| {
            number.replacen('.', "", 1).bytes().all(|byte| byte.is_ascii_digit())
        })
    };
    let starts_formula =
        text.trim_start().starts_with(['-', '+', '=', '@', '－', '＋', '＝', '＠']);
    text.starts_with(['\t', '\r']) || (starts_formula && !signed_number())
}

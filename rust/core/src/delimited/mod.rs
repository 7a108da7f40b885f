//! Splits delimited text into columns of numbers and text.
//!
//! The result has one row for each physical line, so a row's number is its place in the file.
//! What the cells mean (headers, markers, dates) is for the caller to decide.

mod blocks;
mod ends;
mod field;
mod lines;
mod number;

use rayon::prelude::*;

use crate::{Result, Stop, ensure};
pub use blocks::{Blocks, is_utf8};
use lines::{BlockColumn, Lines, TextRun};

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    pub decimal: u8,
}

/// The cells of a column that are not plain numbers, in Arrow's layout. Other cells are empty.
#[derive(Debug, PartialEq, Eq)]
pub struct Texts {
    pub offsets: Vec<i64>,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Split {
    /// The fields of the record that starts on each line; 0 where a record goes on.
    pub fields: Vec<u32>,
    /// For each column, its text if it has any.
    pub texts: Vec<Option<Texts>>,
    /// The first line with a quotation mark that does not close. The rest is then unfinished.
    pub unclosed_quote: Option<usize>,
}

/// Splits every line of `blocks`. A column with a slice in `numbers` gets its plain numbers there,
/// and NaN for other cells; a column without is all text. Further fields are only counted.
///
/// # Errors
/// If the dialect is not a usual one, a slice is not as long as the lines, or `stop` fires.
pub fn split(
    blocks: &Blocks<'_>,
    dialect: Dialect,
    numbers: &mut [Option<&mut [f64]>],
    stop: &Stop,
) -> Result<Split> {
    ensure!(
        b",;|\t ".contains(&dialect.separator) && b".,".contains(&dialect.decimal),
        "{dialect:?} is not supported"
    );
    ensure!(u32::try_from(blocks.whole().text.len()).is_ok(), "the text is longer than 4 GB");
    let lines = blocks.lines();
    ensure!(numbers.iter().flatten().all(|n| n.len() == lines), "a column is not {lines} long");

    // Each block presumes that it starts outside quotes, which holds if all before it end so.
    let result = split_parts(blocks.parts(), dialect, numbers, stop)?;
    if result.unclosed_quote.is_some() && blocks.parts().len() > 1 {
        return split_parts(&[blocks.whole()], dialect, numbers, stop);
    }
    Ok(result)
}

fn split_parts(
    parts: &[blocks::Block<'_>],
    dialect: Dialect,
    numbers: &mut [Option<&mut [f64]>],
    stop: &Stop,
) -> Result<Split> {
    let total = parts.iter().map(|part| part.lines).sum();
    let mut fields = vec![0; total];
    let mut rest: Vec<_> = numbers.iter_mut().map(|column| column.as_deref_mut()).collect();
    let mut rest_fields = &mut fields[..];
    let mut work: Vec<_> = (parts.iter())
        .map(|part| Lines {
            text: part.text,
            dialect,
            fields: take(&mut rest_fields, part.lines),
            columns: (rest.iter_mut())
                .map(|column| BlockColumn::new(column.as_mut().map(|all| take(all, part.lines))))
                .collect(),
        })
        .collect();
    let faults: Vec<_> =
        work.par_iter_mut().map(|part| lines::read(part, stop)).collect::<Result<_>>()?;

    let mut first_line = 0;
    for (part, fault) in parts.iter().zip(faults) {
        if let Some(line) = fault {
            return Ok(Split { unclosed_quote: Some(first_line + line), ..Split::default() });
        }
        first_line += part.lines;
    }
    let texts = (0..work.first().map_or(0, |lines| lines.columns.len()))
        .into_par_iter()
        .map(|column| {
            join(work.iter().map(|part| (&part.columns[column].text, part.fields.len())), total)
        })
        .collect();
    drop(work);
    Ok(Split { fields, texts, unclosed_quote: None })
}

fn take<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    let (first, others) = std::mem::take(rest).split_at_mut(count);
    *rest = others;
    first
}

fn join<'a>(
    runs: impl Iterator<Item = (&'a TextRun, usize)> + Clone,
    total: usize,
) -> Option<Texts> {
    let size: usize = runs.clone().map(|(run, _)| run.bytes.len()).sum();
    if size == 0 {
        return None;
    }
    let (mut offsets, mut bytes) = (Vec::with_capacity(total + 1), Vec::with_capacity(size));
    for (run, lines) in runs {
        let (base, first) = (bytes.len() as i64, offsets.len());
        offsets.extend(run.starts.iter().map(|&start| base + i64::from(start)));
        bytes.extend_from_slice(&run.bytes);
        offsets.resize(first + lines, bytes.len() as i64);
    }
    offsets.push(bytes.len() as i64);
    Some(Texts { offsets, bytes })
}

#[cfg(test)]
mod tests;

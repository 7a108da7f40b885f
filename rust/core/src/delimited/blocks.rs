//! Cutting text at line ends, so that threads can share it.

use multiversion::multiversion;
use rayon::prelude::*;

const BLOCK_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub text: &'a [u8],
    pub lines: usize,
}

/// A text as one or more blocks of whole lines.
pub struct Blocks<'a> {
    text: &'a [u8],
    parts: Vec<Block<'a>>,
}

impl<'a> Blocks<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        Self::sized(text, BLOCK_BYTES)
    }

    pub(super) fn sized(text: &'a [u8], size: usize) -> Self {
        let count = |text: &'a [u8]| {
            let unended = text.last().is_some_and(|&last| last != b'\n' && last != b'\r');
            Block { text, lines: line_ends(text) + usize::from(unended) }
        };
        Self { text, parts: cut(text, size).into_par_iter().map(count).collect() }
    }

    pub fn lines(&self) -> usize {
        self.parts.iter().map(|part| part.lines).sum()
    }

    pub(super) fn parts(&self) -> &[Block<'a>] {
        &self.parts
    }

    pub(super) fn whole(&self) -> Block<'a> {
        Block { text: self.text, lines: self.lines() }
    }
}

pub fn is_utf8(text: &[u8]) -> bool {
    cut(text, BLOCK_BYTES).into_par_iter().all(|part| str::from_utf8(part).is_ok())
}

fn cut(mut text: &[u8], size: usize) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    while let Some(end) = text.iter().skip(size).position(|&byte| byte == b'\n') {
        let (part, rest) = text.split_at(size + end + 1);
        parts.push(part);
        text = rest;
    }
    parts.push(text);
    parts
}

/// Counts LF, CRLF and lone CR alike.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn line_ends(text: &[u8]) -> usize {
    // Sums that fit a byte let the compiler count a whole vector at a time.
    const RUN: usize = 128;
    let ends = |(&byte, &next): (&u8, &u8)| {
        u8::from((byte == b'\n') | ((byte == b'\r') & (next != b'\n')))
    };
    let Some(last) = text.last() else { return 0 };
    let (runs, rest) = text[..text.len() - 1].as_chunks::<RUN>();
    let (next_runs, next_rest) = text[1..].as_chunks::<RUN>();
    let mut count =
        usize::from(rest.iter().zip(next_rest).map(ends).sum::<u8>() + ends((last, &0)));
    for (run, next) in runs.iter().zip(next_runs) {
        count += usize::from(run.iter().zip(next).map(ends).sum::<u8>());
    }
    count
}

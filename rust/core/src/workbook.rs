//! A workbook that is ready to read, filter and print.

use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};

use crate::error::with_commas;
use crate::{Error, Result, Stop, ensure};

const MAX_CHARACTERS: usize = 32_767;
const NOTES_WIDTH: f64 = 90.0;
/// In points. Excel allows no taller row.
const LINE_HEIGHT: f64 = 15.0;
const MAX_HEIGHT: f64 = 409.0;

/// What one sheet holds.
pub struct Table<'a> {
    pub name: &'a str,
    pub columns: Vec<Column<'a>>,
    pub rows: u32,
}

/// A column's cells and how they are shown. A cell is in `numbers`, in `texts` or empty.
pub struct Column<'a> {
    pub name: &'a str,
    /// NaN where the cell is not a number; empty in a column of text.
    pub numbers: &'a [f64],
    pub texts: &'a [Option<String>],
    pub number_format: &'a str,
    pub width: f64,
    pub wrap: bool,
    /// Whether its numbers stand for false and true.
    pub boolean: bool,
}

impl Column<'_> {
    /// The alignment that its header and its cells share.
    fn aligned(&self) -> Format {
        let format = Format::new().set_align(FormatAlign::Top);
        if self.numbers.is_empty() || self.boolean {
            // The indent keeps it apart from numbers on its left.
            format.set_align(FormatAlign::Left).set_indent(1)
        } else {
            format.set_align(FormatAlign::Right)
        }
    }
}

impl From<XlsxError> for Error {
    fn from(error: XlsxError) -> Self {
        Self::Input(format!("Cannot write the workbook: {error}"))
    }
}

/// The file, made in memory so that no copy of students' records is left in a temporary folder.
///
/// # Errors
/// If something does not fit a workbook, or on `stop`.
pub fn write(tables: &[Table], notes: &[String], stop: &Stop) -> Result<Vec<u8>> {
    let mut book = Workbook::new();
    for table in tables {
        write_table(book.add_worksheet().set_name(table.name)?, &table.columns, table.rows, stop)?;
    }
    if !notes.is_empty() {
        let sheet = book.add_worksheet().set_name("Notes")?.set_column_width(0, NOTES_WIDTH)?;
        sheet.set_landscape();
        let paragraph = Format::new().set_text_wrap().set_align(FormatAlign::Top);
        for (row, note) in (0..).zip(notes) {
            write_text(sheet, row, 0, note, &paragraph)?
                .set_row_height(row, height(note, NOTES_WIDTH))?;
        }
    }
    Ok(book.save_to_buffer()?)
}

fn write_table(sheet: &mut Worksheet, columns: &[Column], rows: u32, stop: &Stop) -> Result<()> {
    let mut formats = Vec::new();
    for (place, column) in (0..).zip(columns) {
        let heading = column.aligned().set_bold().set_background_color("#E8EEF4");
        let heading = heading.set_border_bottom(FormatBorder::Thin).set_text_wrap();
        write_text(sheet.set_column_width(place, column.width)?, 0, place, column.name, &heading)?;
        let format = column.aligned().set_num_format(column.number_format);
        formats.push(if column.wrap { format.set_text_wrap() } else { format });
    }
    // The filter buttons get a line of their own, where they hide no name.
    let names = columns.iter().map(|column| height(column.name, column.width));
    sheet.set_row_height(0, (names.fold(0.0, f64::max) + LINE_HEIGHT).min(MAX_HEIGHT))?;
    let wrapped: Vec<_> = columns.iter().filter(|column| column.wrap).collect();
    for (row, line) in (1..=rows).enumerate() {
        stop.check()?;
        let heights =
            wrapped.iter().filter_map(|c| Some(height(c.texts.get(row)?.as_ref()?, c.width)));
        if let Some(tallest) = heights.reduce(f64::max).filter(|&points| points > LINE_HEIGHT) {
            sheet.set_row_height(line, tallest)?;
        }
        for (place, (column, format)) in (0..).zip(columns.iter().zip(&formats)) {
            let number = column.numbers.get(row).filter(|number| !number.is_nan());
            match (number, column.texts.get(row)) {
                (Some(&x), _) if column.boolean => {
                    sheet.write_with_format(line, place, x != 0.0, format)?
                }
                (Some(&x), _) => sheet.write_with_format(line, place, x, format)?,
                (None, Some(Some(text))) => write_text(sheet, line, place, text, format)?,
                (None, _) => continue,
            };
        }
    }
    sheet.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?;
    sheet.autofilter(0, 0, rows, columns.len().saturating_sub(1) as u16)?;
    sheet.set_landscape().set_print_fit_to_pages(1, 0);
    Ok(())
}

/// The height of `text` in a column `width` characters wide, which LibreOffice does not work out.
fn height(text: &str, width: f64) -> f64 {
    // Chinese, Japanese and Korean characters are twice as wide.
    let length =
        |line: &str| line.chars().map(|c| if c < '\u{2E80}' { 1.0 } else { 2.0 }).sum::<f64>();
    // Lines break between words, so about a tenth of each is lost.
    let lines: f64 =
        text.split('\n').map(|line| (length(line) / (0.9 * width)).ceil().max(1.0)).sum();
    (lines * LINE_HEIGHT).min(MAX_HEIGHT)
}

fn write_text<'a>(
    sheet: &'a mut Worksheet,
    row: u32,
    place: u16,
    text: &str,
    format: &Format,
) -> Result<&'a mut Worksheet> {
    ensure!(
        text.len() <= MAX_CHARACTERS || text.chars().count() <= MAX_CHARACTERS,
        "Row {} has {} characters in column {}, and a cell holds {}. Write the table as .csv.",
        row + 1,
        with_commas(text.chars().count()),
        place + 1,
        with_commas(MAX_CHARACTERS)
    );
    Ok(sheet.write_string_with_format(row, place, text, format)?)
}

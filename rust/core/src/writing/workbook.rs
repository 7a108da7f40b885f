//! A workbook that is ready to read, filter and print.

use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};

use super::{Cell, Column, row_count};
use crate::error::with_commas;
use crate::{Error, Result, Stop, ensure};

const MAX_CHARACTERS: usize = 32_767;

/// How a column is shown.
pub struct Style {
    pub name: String,
    pub number_format: String,
    pub width: f64,
    pub wrap: bool,
    /// Whether its numbers stand for false and true.
    pub boolean: bool,
}

pub struct Sheet<'a> {
    pub name: &'a str,
    pub columns: &'a [Column<'a>],
    pub styles: &'a [Style],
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
pub fn workbook(table: &Sheet, notes: &[String], stop: &Stop) -> Result<Vec<u8>> {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    ensure!(
        sheet.set_name(table.name).is_ok(),
        "A sheet cannot be named {:?}. Use 1 to 31 characters, and none of []:*?/\\",
        table.name
    );
    write_table(sheet, table, stop)?;
    if !notes.is_empty() {
        let sheet = book.add_worksheet().set_name("Notes")?.set_column_width(0, 100)?;
        let paragraph = Format::new().set_text_wrap().set_align(FormatAlign::Top);
        for (row, note) in (0..).zip(notes) {
            write_text(sheet, row, 0, note, &paragraph)?;
        }
    }
    Ok(book.save_to_buffer()?)
}

fn write_table(sheet: &mut Worksheet, table: &Sheet, stop: &Stop) -> Result<()> {
    let rows = row_count(table.columns)?;
    let heading = Format::new().set_bold().set_background_color("#E8EEF4");
    let heading = heading.set_border_bottom(FormatBorder::Thin).set_text_wrap();
    let mut formats = Vec::new();
    for (place, style) in (0..).zip(table.styles) {
        write_text(sheet.set_column_width(place, style.width)?, 0, place, &style.name, &heading)?;
        let format = Format::new().set_align(FormatAlign::Top).set_num_format(&style.number_format);
        formats.push(if style.wrap { format.set_text_wrap() } else { format });
    }
    for (line, row) in (1..).zip(0..rows) {
        stop.check()?;
        for (place, (column, (style, format))) in
            (0..).zip(table.columns.iter().zip(table.styles.iter().zip(&formats)))
        {
            match column.cell(row) {
                Cell::Empty => continue,
                Cell::Number(x) if style.boolean => {
                    sheet.write_with_format(line, place, x != 0.0, format)?
                }
                Cell::Number(x) => sheet.write_with_format(line, place, x, format)?,
                Cell::Integer(x) => sheet.write_with_format(line, place, x as f64, format)?,
                Cell::Text(text) => write_text(sheet, line, place, text, format)?,
            };
        }
    }
    sheet.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?;
    sheet.autofilter(0, 0, rows as u32, table.styles.len().saturating_sub(1) as u16)?;
    sheet.set_landscape().set_print_fit_to_pages(1, 0);
    Ok(())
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

//! A workbook that is ready to read, filter and print.

use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};

use crate::error::with_commas;
use crate::{Error, Result, Stop, ensure};

const MAX_CHARACTERS: usize = 32_767;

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
            format.set_align(FormatAlign::Left)
        } else {
            // The indent keeps the header clear of its filter button.
            format.set_align(FormatAlign::Right).set_indent(2)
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
        let sheet = book.add_worksheet().set_name("Notes")?.set_column_width(0, 100)?;
        let paragraph = Format::new().set_text_wrap().set_align(FormatAlign::Top);
        for (row, note) in (0..).zip(notes) {
            write_text(sheet, row, 0, note, &paragraph)?;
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
    for (row, line) in (1..=rows).enumerate() {
        stop.check()?;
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

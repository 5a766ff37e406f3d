//! Excel workbooks. A sheet is written out as CSV, so that titles, headers and totals are found by
//! the same rules, and a line of that text is a row of the sheet.

use std::fmt::Write;
use std::io::Cursor;

use calamine::{
    Cell, DataRef, Dimensions, ExcelDateTime, ExcelDateTimeType, Reader, SheetVisible, Xlsx,
};
use zip::ZipArchive;

use super::input::{Input, check_size};
use super::{ReadOptions, delimited};
use crate::guard::without_panic;
use crate::names::{loose, unknown};
use crate::{Error, Result, Table};

/// The size of Excel's grid.
const GRID: (u32, u32) = (1 << 20, 1 << 14);
const MOST_EMPTY: u32 = 100;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// Reads the `named` sheet, or else the visible one that has most of the expected columns, and of
/// those the largest.
pub(super) fn parse(
    name: &str,
    bytes: &[u8],
    named: Option<String>,
    options: &ReadOptions,
) -> Result<Table> {
    without_panic(|| Ok(read(name, bytes, named, options))).map_err(|why| damaged(name, why))?
}

fn read(name: &str, bytes: &[u8], named: Option<String>, options: &ReadOptions) -> Result<Table> {
    let archive = ZipArchive::new(Cursor::new(bytes)).map_err(|why| damaged(name, why))?;
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(Error::new(name, "it is a zip archive, but no xlsx workbook; unpack it"));
    }
    let size = archive.decompressed_size().unwrap_or(0).min(u64::MAX.into()) as u64;
    check_size(size, Some(bytes.len() as u64)).map_err(|why| Error::new(name, why))?;

    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(|why| damaged(name, why))?;
    let sheets = workbook.sheets_metadata().iter().filter(|it| it.visible == SheetVisible::Visible);
    let sheets: Vec<_> = sheets.map(|sheet| sheet.name.clone()).collect();
    let is_named = |sheet: &&String| named.as_ref().is_none_or(|it| loose(it).eq(loose(sheet)));
    if let Some(named) = named.as_ref().filter(|_| !sheets.iter().any(|it| is_named(&it))) {
        return Err(Error::new(name, unknown("sheet", named, sheets.iter().map(String::as_str))));
    }
    let (mut best, mut fitting) = (None, Vec::new());
    for sheet in sheets.iter().filter(is_named) {
        let name = if sheets.len() > 1 { format!("{name}, sheet {sheet:?}") } else { name.into() };
        let mut read = |finds_dates| {
            let (text, has_found) =
                as_csv(&mut workbook, sheet, finds_dates).map_err(|why| damaged(&name, why))?;
            check_size(text.len() as u64, Some(bytes.len() as u64))
                .map_err(|why| Error::new(&name, why))?;
            let table = delimited::parse(Input::new(&name, text.as_bytes())?, options);
            Ok((text, has_found, table))
        };
        let (text, has_found, mut table) = read(true)?;
        if has_found && let (Ok(table), (.., Ok(serials))) = (&mut table, read(false)?) {
            let pairs = table.columns.iter_mut().zip(serials.columns);
            for (column, serials) in pairs.filter(|(a, b)| a.rows() == b.rows()) {
                column.serials = Some(serials.into());
            }
        }
        // A sheet with a bad row must not lose to a clean summary, so its text is what counts.
        let start = text[..text.floor_char_boundary(1 << 16)].to_lowercase();
        let found = options.expected.iter().filter(|it| start.contains(&it.to_lowercase())).count();
        let merit = (found, text.len());
        fitting.extend(table.is_ok().then_some(found));
        if best.as_ref().is_none_or(|(most, _)| merit > *most) {
            best = Some((merit, table));
        }
    }
    let ((found, _), table) = best.ok_or_else(|| Error::new(name, "it has no visible sheet"))?;
    let mut table = table?;
    if fitting.into_iter().filter(|&other| other == found).count() > 1 {
        let read = table.source();
        table.notes.push(format!(
            "several sheets fit, and the rows are those of {read}; {name}#SHEET names another"
        ));
    }
    Ok(table)
}

fn damaged(name: &str, why: impl std::fmt::Display) -> Error {
    Error::new(name, format!("it cannot be read as an xlsx workbook ({why})"))
}

/// Stops early, with text that is over the limit on size, if the sheet is that large. If it
/// `finds_dates` that the library takes for numbers, it also tells whether there were any.
fn as_csv(
    workbook: &mut Workbook,
    sheet: &str,
    finds_dates: bool,
) -> Result<(String, bool), Box<dyn std::error::Error>> {
    let is_1904 = workbook.has_1904_epoch();
    let merged = workbook.merge_cells_by_sheet_name(sheet).unwrap_or_default();
    let mut reader = match workbook.worksheet_cells_reader(sheet) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Default::default()),
        reader => reader?,
    };
    let formats = reader.styles().iter().map(|style| style.number_format.as_ref());
    let are_dates: Vec<_> = formats
        .map(|it| finds_dates && it.is_some_and(|it| shows_dates(&it.format_code)))
        .collect();
    let (mut cells, mut has_found) = (Vec::new(), false);
    while let Some((mut cell, style)) = reader.next_cell_with_style_id()? {
        if let (&DataRef::Float(serial), Some(true)) = (cell.get_value(), are_dates.get(style)) {
            // Such formats blank out what is too small to be a date.
            let date = ExcelDateTime::new(serial, ExcelDateTimeType::DateTime, is_1904);
            let value = if serial >= 1.0 { DataRef::DateTime(date) } else { DataRef::Empty };
            (cell, has_found) = (Cell::new(cell.get_position(), value), true);
        }
        let (row, column) = cell.get_position();
        if row >= GRID.0 || column >= GRID.1 {
            return Err("a cell lies outside the grid".into());
        }
        cells.extend((*cell.get_value() != DataRef::Empty).then_some(cell));
    }
    cells.sort_by_key(|cell| cell.get_position());
    fill_down(&mut cells, &merged);
    cells.dedup_by_key(|cell| cell.get_position());
    let columns = || cells.iter().map(|cell| cell.get_position().1);
    let (left, right) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));

    let (mut text, mut line) = (String::new(), 0);
    for row in cells.chunk_by(|a, b| a.get_position().0 == b.get_position().0) {
        let (number, mut column) = (row[0].get_position().0, left);
        // An empty row among the others keeps its cells, since it gets a prediction.
        let is_among = !text.is_empty() && number - line <= MOST_EMPTY;
        let empty = ",".repeat(if is_among { (right - left) as usize } else { 0 });
        text += &vec!["\n"; (number - line) as usize].join(&empty);
        for cell in row {
            text += &",".repeat((cell.get_position().1 - column) as usize);
            write_cell(&mut text, cell.get_value())?;
            column = cell.get_position().1;
        }
        text += &",".repeat((right - column) as usize);
        line = number;
        if check_size(text.len() as u64, None).is_err() {
            break;
        }
    }
    Ok((text, has_found))
}

/// Whether a number format has a day or a year in a later section, as in `[=0]"";dd/mm/yyyy`. The
/// library looks only at the first.
fn shows_dates(format: &str) -> bool {
    let (mut letters, mut is_later) = (format.chars(), false);
    while let Some(letter) = letters.next() {
        match letter.to_ascii_lowercase() {
            '"' => _ = letters.find(|&it| it == '"'),
            '[' => _ = letters.find(|&it| it == ']'),
            '\\' | '_' | '*' => _ = letters.next(),
            ';' => is_later = true,
            'd' | 'y' => return is_later,
            _ => {}
        }
    }
    false
}

/// Gives each row of a merged range its value, in sorted cells. A title that spans columns stays one
/// cell.
fn fill_down(cells: &mut Vec<Cell<DataRef>>, merged: &[Dimensions]) {
    let (count, last) = (cells.len(), cells.last().map_or(0, |cell| cell.get_position().0));
    for &Dimensions { start: (top, column), end: (bottom, _) } in merged {
        let found = cells[..count].binary_search_by_key(&(top, column), Cell::get_position);
        let Ok(value) = found.map(|at| cells[at].get_value().clone()) else { continue };
        // Ranges that overlap could otherwise multiply the cells without end.
        let below = (top + 1..=bottom.min(last)).take((16 * count).saturating_sub(cells.len()));
        cells.extend(below.map(|row| Cell::new((row, column), value.clone())));
    }
    cells.sort_by_key(Cell::get_position);
}

fn write_cell(text: &mut String, cell: &DataRef) -> std::fmt::Result {
    let mut quote =
        |cell: &str| write!(text, "\"{}\"", cell.replace('"', "\"\"").replace(['\r', '\n'], " "));
    match cell {
        DataRef::SharedString(cell) => quote(cell),
        DataRef::String(cell) | DataRef::DateTimeIso(cell) | DataRef::DurationIso(cell) => {
            quote(cell)
        }
        DataRef::Int(number) => write!(text, "{number}"),
        DataRef::Float(number) => write!(text, "{number}"),
        DataRef::Bool(truth) => write!(text, "{truth}"),
        DataRef::DateTime(time) if time.is_duration() => write!(text, "{}", time.as_f64()),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (y, m, d, 0, 0, 0, _) if time.as_f64() >= 1.0 => write!(text, "{y:04}-{m:02}-{d:02}"),
            (.., hh, mm, ss, _) if time.as_f64() < 1.0 => write!(text, "{hh:02}:{mm:02}:{ss:02}"),
            (y, m, d, hh, mm, ss, _) => {
                write!(text, "{y:04}-{m:02}-{d:02} {hh:02}:{mm:02}:{ss:02}")
            }
        },
        DataRef::Error(_) => write!(text, "#N/A"),
        DataRef::Empty => Ok(()),
    }
}

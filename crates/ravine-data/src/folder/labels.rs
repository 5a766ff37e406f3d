//! Labels for a folder's images, from a table that names their files.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::ImageFolder;
use super::listing::is_image;
use crate::error::quoted;
use crate::{Column, Error, ReadOptions, Result, Source, Table, read};

impl ImageFolder {
    /// Reads a table in which one column names the images, by the end of their paths and with or
    /// without their extensions. Its other columns come back in the order of the images, and then
    /// [`Self::FILE`]. An image that it does not name has no label.
    pub fn labels_from(&self, path: &Path) -> Result<Table> {
        let refuse = |cause: &str| Err(Error::new(path.display(), cause));
        let Source::Table(table) = read(path, &ReadOptions::default())? else {
            return refuse("labels for a folder of images must be a table");
        };
        let images = self.by_name();
        let find = |column: &Column, row| images.get(&*column.cell(row).trim().replace('\\', "/"));
        // A row's number can pass for the name of a file, but not for one with its extension.
        let score = |column: &Column| {
            let rows = (0..table.rows()).filter(|&row| find(column, row).is_some());
            let names: HashSet<_> = rows.map(|row| column.cell(row)).collect();
            (names.len(), names.iter().any(|name| is_image(Path::new(name.trim()))))
        };
        let mut ranked: Vec<_> = table.columns().iter().map(|it| (score(it), it)).collect();
        ranked.sort_by_key(|&((count, is_whole), _)| Reverse((is_whole, count)));
        let key = match ranked[..] {
            [_] | [((0, _), _), ..] => {
                return refuse("it needs a column with the images' file names, and one of labels");
            }
            [(best, key), (next, other), ..]
                if best == next
                    && (0..table.rows()).any(|row| find(key, row) != find(other, row)) =>
            {
                let (key, other) = (quoted(key.name()), quoted(other.name()));
                return refuse(&format!(
                    "either {key} or {other} could name the images; remove one"
                ));
            }
            _ => ranked[0].1,
        };

        let mut rows = vec![None; self.files.len()];
        for row in 0..table.rows() {
            let cause = match find(key, row).map(|found| &found[..]) {
                None => continue,
                Some(&[image]) if rows[image].replace(row).is_none() => continue,
                Some(&[first, second, ..]) => {
                    format!("may be {} or {}", self.files[first].name, self.files[second].name)
                }
                Some(_) => "has a label already".into(),
            };
            return Err(table.cell_error(key, row, format!("{} {cause}", quoted(&key.cell(row)))));
        }
        let others =
            table.columns().iter().filter(|it| ![key.name(), Self::FILE].contains(&it.name()));
        let in_order = |column: &Column| {
            Column::text(column.name(), rows.iter().map(|row| row.map(|row| column.cell(row))))
        };
        Table::new(table.source(), others.map(in_order).chain([self.names()]).collect())
    }

    /// The images that each way to name one may mean.
    fn by_name(&self) -> HashMap<String, Vec<usize>> {
        let mut images = HashMap::<_, Vec<_>>::new();
        for (image, file) in self.files.iter().enumerate() {
            let path = format!("/{}", file.path.to_string_lossy().replace('\\', "/"));
            for (slash, _) in path.match_indices('/') {
                let end = &path[slash + 1..];
                for name in [end, end.rsplit_once('.').map_or(end, |(stem, _)| stem)] {
                    images.entry(name.to_owned()).or_default().push(image);
                }
            }
        }
        images
    }
}

//! Labels for a folder's images, from a table that names their files.

use std::collections::HashMap;
use std::path::Path;

use super::ImageFolder;
use crate::error::quoted;
use crate::{Column, Error, ReadOptions, Result, Source, Table, read};

impl ImageFolder {
    /// Reads a table in which one column names the images, by the end of their paths and with or
    /// without their extensions. Its other columns come back in the order of the images, and then
    /// [`Self::FILE`]. An image that it does not name has no label.
    pub fn labels_from(&self, path: &Path) -> Result<Table> {
        let refuse = |cause| Err(Error::new(path.display(), cause));
        let Source::Table(table) = read(path, &ReadOptions::default())? else {
            return refuse("labels for a folder of images must be a table");
        };
        let images = self.by_name();
        let find = |column: &Column, row| images.get(&*column.cell(row).trim().replace('\\', "/"));
        let score = |column: &&Column| {
            let mut found: Vec<_> = (0..table.rows()).filter_map(|row| find(column, row)).collect();
            found.sort_unstable();
            found.dedup();
            found.len()
        };
        let key = table.columns().iter().rev().max_by_key(score).expect("a table has a column");
        if score(&key) == 0 || table.columns().len() == 1 {
            return refuse("it needs a column with the images' file names, and one of labels");
        }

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

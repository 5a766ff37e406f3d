"""Saves table.csv again as Parquet and xlsx. Run it in this folder."""

import openpyxl
import pandas as pd
import polars as pl

frame = pd.read_csv("table.csv", dtype={"isle": "category"})
frame["day"] = pd.to_datetime(frame["day"]).dt.date
frame["seen"] = pd.to_datetime(frame["seen"]).dt.as_unit("ns")
frame.to_parquet("pandas.parquet", store_schema=False)
pl.read_csv("table.csv", try_parse_dates=True).write_parquet("polars.parquet")

book = openpyxl.Workbook()
book.active.append(["These notes are not the table."])
sheet = book.create_sheet("Data")
sheet["B1"] = "A title"
sheet.append([])
sheet.append([None, *frame.columns])
for row in frame.astype(object).itertuples(index=False):
    sheet.append([None, *(None if pd.isna(cell) else cell for cell in row)])
book.save("table.xlsx")

with pd.ExcelWriter("merged.xlsx") as writer:
    for name, part in {"all": frame, "some": frame[:2]}.items():
        part = part.assign(site="north").set_index(["site", "mass"])
        part[["isle"]].to_excel(writer, sheet_name=name)

book = openpyxl.Workbook()
book.active.append(["day", "mass"])
for serial, mass in [(45322, 1), (45323, 2), (45330, 4)]:
    book.active.append([serial, mass])
    day, mass = book.active[book.active.max_row]
    day.number_format, mass.number_format = '[=0]"";dd/mm/yyyy', '0" days";[Red]-0\\d'
book.save("formats.xlsx")

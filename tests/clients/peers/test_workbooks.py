"""Workbooks as openpyxl writes them."""

import datetime
import io

import openpyxl
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from fitd import DaemonTest, Refusal


def bytes_of(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


class Workbooks(DaemonTest):
    def test_cells_keep_their_meaning(self):
        for epoch, iso_dates in (
            (CALENDAR_WINDOWS_1900, False),
            (CALENDAR_MAC_1904, False),
            (CALENDAR_WINDOWS_1900, True),
        ):
            book = openpyxl.Workbook(iso_dates=iso_dates)
            book.epoch = epoch
            sheet = book.create_sheet("Sales")
            sheet.append(["day", "at", "share", "zip", "paid", "price"])
            sheet.append(
                [
                    datetime.date(2024, 2, 29),
                    datetime.datetime(2024, 3, 1, 9, 30, 1),
                    0.07,
                    501,
                    True,
                    1.234,
                ]
            )
            sheet["C2"].number_format = "0%"
            sheet["D2"].number_format = "00000"
            sheet["F2"].number_format = "#,##0.00 [$€-407]"
            sheet.move_range("A1:F2", rows=4, cols=2)
            self.call("/v1/datasets/sales", bytes_of(book), "PUT")
            self.assertEqual(
                self.call("/v1/datasets/sales/rows")["rows"],
                [["2024-02-29", "2024-03-01T09:30:01Z", 7, "00501", "TRUE", 1.234]],
            )

    def test_a_formula_without_its_result_is_refused(self):
        book = openpyxl.Workbook()
        book.active.append(["a", "b"])
        book.active.append([1, "=A2*2"])
        with self.assertRaisesRegex(Refusal, "cell B2: the formula was saved without its result"):
            self.call("/v1/datasets/sums", bytes_of(book), "PUT")

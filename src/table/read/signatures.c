/* Recognises the files that people send in place of a table, so that the refusal can name them. */
#include "remedies.h"

#define FROM_PANDAS(reader) "in Python, send pandas." reader "(FILE).to_csv(index=False)"
#define AS_CSV_INSTEAD "export the table as CSV and send that"
#define UNPACK "unpack it and send the table inside"
#define IMPORT "not a table; send it to POST /v1/models/NAME/import"
#define SIGNATURE(bytes)                                                                           \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }

/* A ? in a signature matches any byte. */
static const struct {
    Text signature;
    const char *advice;
} files[] = {
    {SIGNATURE("PAR1\x15"), "a Parquet file; " FROM_PANDAS("read_parquet")},
    {SIGNATURE("ARROW1\0\0"), "an Arrow or Feather file; " FROM_PANDAS("read_feather")},
    {SIGNATURE("\xFF\xFF\xFF\xFF???\0"), "an Arrow stream; " AS_CSV_INSTEAD},
    {SIGNATURE("Obj\x01"), "an Avro file; " AS_CSV_INSTEAD},
    {SIGNATURE("\x80\x02"), "a Python pickle; if it holds a table, " AS_CSV_INSTEAD},
    {SIGNATURE("\x80\x03"), "a Python pickle; if it holds a table, " AS_CSV_INSTEAD},
    {SIGNATURE("\x80\x04\x95"), "a Python pickle; if it holds a table, " AS_CSV_INSTEAD},
    {SIGNATURE("\x80\x05\x95"), "a Python pickle; if it holds a table, " AS_CSV_INSTEAD},
    {SIGNATURE("\x93NUMPY"), "a NumPy array; write it with numpy.savetxt and delimiter=\",\", and "
                             "send that with header=false"},
    {SIGNATURE("\x89HDF\r\n"), "an HDF5 file; " AS_CSV_INSTEAD},
    {SIGNATURE("MATLAB ?.? MAT-file"), "a MATLAB file; " AS_CSV_INSTEAD},
    {SIGNATURE("$FL?@(#)"), "an SPSS file; " FROM_PANDAS("read_spss")},
    {SIGNATURE("<stata_dta>"), "a Stata file; " FROM_PANDAS("read_stata")},
    {SIGNATURE("\0\0\0\0\0\0\0\0\0\0\0\0\xC2\xEA\x81\x60"), "a SAS file; " FROM_PANDAS("read_sas")},
    {SIGNATURE("SQLite format 3\0"),
     "an SQLite database; send the output of sqlite3 -csv -header FILE 'SELECT * FROM NAME'"},
    {SIGNATURE("%PDF-"), "a PDF document; send the table that it was made from, as CSV"},
    {SIGNATURE("\x89PNG"), "a PNG image; send the table itself, as CSV"},
    {SIGNATURE("\xFF\xD8\xFF"), "a JPEG image; send the table itself, as CSV"},
    {SIGNATURE("<!DOCTYPE html"),
     "a web page; if it came from a download link, fetch the raw file"},
    {SIGNATURE("<!doctype html"),
     "a web page; if it came from a download link, fetch the raw file"},
    {SIGNATURE("<?xml version"), "an XML document; " AS_CSV_INSTEAD},
    {SIGNATURE("\x1F\x8B"), "compressed; send the header Content-Encoding: gzip"},
    {SIGNATURE("BZh?1AY&SY"), "compressed with bzip2; " UNPACK},
    {SIGNATURE("\xFD"
               "7zXZ\0"),
     "compressed with xz; " UNPACK},
    {SIGNATURE("\x28\xB5\x2F\xFD"), "compressed with Zstandard; " UNPACK},
    {SIGNATURE("7z\xBC\xAF"), "a 7-Zip archive; " UNPACK},
    {SIGNATURE("Rar!\x1A\x07"), "a RAR archive; " UNPACK},
    {SIGNATURE("fitdarrs?\0"), "a model that fitd exported, " IMPORT},
    {SIGNATURE("tree\nversion=v"), "a LightGBM model, " IMPORT "?format=lightgbm"},
    {SIGNATURE("{\"learner\":{\"attributes\""), "an XGBoost model, " IMPORT "?format=xgboost"},
    /* ONNX has no magic number. Its version comes first, and then the producer or the graph. */
    {SIGNATURE("\x08?\x12"),
     "an ONNX model, not a table; fitd cannot run one, so send the rows to train on"},
    {SIGNATURE("\x08?\x3A"),
     "an ONNX model, not a table; fitd cannot run one, so send the rows to train on"},
};

static bool has_signature(Text bytes, Text signature)
{
    size_t i = 0;
    while (i < MIN(bytes.length, signature.length) &&
           (signature.bytes[i] == bytes.bytes[i] || signature.bytes[i] == '?'))
        i++;
    return i == signature.length;
}

bool check_signature(Text bytes, Error *err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (has_signature(bytes, files[i].signature))
            return fail(err, ERR_MEDIA_TYPE, NULL, "the body is %s", files[i].advice);
    }
    return true;
}

/* Takes the next line that is neither blank nor a comment, and trims it. It is empty at the end. */
static Text take_line(Text *text, char comment)
{
    while (text->length > 0) {
        size_t length = line_length(*text);
        Text line = text_trim((Text){text->bytes, length});
        *text = (Text){text->bytes + length, text->length - length};
        if (line.length > 0 && line.bytes[0] != comment)
            return line;
    }
    return *text;
}

static bool is_arff(Text text)
{
    Text line = take_line(&text, '%');
    size_t length = strlen("@relation");
    return line.length > length && text_equal_any_case((Text){line.bytes, length}, "@relation") &&
           g_ascii_isspace(line.bytes[length]);
}

/* Drops the bytes of the set from the start of the text, and counts them. */
static size_t take_any(Text *text, const char *set)
{
    size_t count = 0;
    while (count < text->length && text->bytes[count] && strchr(set, text->bytes[count]))
        count++;
    *text = (Text){text->bytes + count, text->length - count};
    return count;
}

/* Counts the pairs in a line such as "+1 3:0.5 7:1". Returns false for any other line. */
static bool count_sparse_pairs(Text line, size_t *pairs)
{
    static const char number[] = "0123456789.+-eE";
    TRY(take_any(&line, "0123456789.+-eE,") > 0);
    for (*pairs = 0; take_any(&line, " \t") > 0 && !starts_with(line, "#"); ++*pairs)
        TRY((take_any(&line, "0123456789") > 0 || take_prefix(&line, "qid")) &&
            take_prefix(&line, ":") && take_any(&line, number) > 0);
    return line.length == 0 || starts_with(line, "#");
}

/* One pair alone, as in "5 12:30", may be a time. */
static bool is_libsvm(Text text)
{
    enum { SAMPLE_LINES = 10 };
    size_t most = 0, pairs;
    Text line;
    for (size_t i = 0; i < SAMPLE_LINES && (line = take_line(&text, '#')).length > 0; i++) {
        TRY(count_sparse_pairs(line, &pairs));
        most = MAX(most, pairs);
    }
    return most >= 2;
}

bool check_text_format(Text text, Error *err)
{
    if (is_arff(text))
        return fail(err, ERR_MEDIA_TYPE, NULL,
                    "the body is an ARFF file; save it as CSV in Weka, or replace everything down "
                    "to @data with one line of the attributes' names");
    if (is_libsvm(text))
        return fail(err, ERR_MEDIA_TYPE, NULL,
                    "the body is LIBSVM's sparse text; send a CSV with a column for each feature, "
                    "zeros included (scikit-learn's load_svmlight_file reads the file)");
    return true;
}

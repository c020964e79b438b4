#include "base/alloc.h"
#include "base/random.h"
#include "input/table.h"
#include "input/table_number.h"
#include "tests/unit.h"

#include <stdlib.h>

#define CLEAN "name,m,min\nqkv é,4096,21.5\nout,64,650000\n"

static const table_column columns[] = {
    {"name", COLUMN_TEXT, false, 0},
    {"m", COLUMN_COUNT, true, 1e6},
    {"min", COLUMN_NUMBER, false, 0},
    {0},
};

static json_t *rows_of(const char *bytes, size_t size) {
    json_t *rows = NULL;
    assert_ok(table_parse("t.csv", bytes, size, columns, &rows));
    for (size_t i = 0; i < json_array_size(rows); i++)
        assert_int_equal(json_object_del(json_array_get(rows, i), "line"), 0);
    return rows;
}

static void assert_like_clean(const char *bytes, size_t size) {
    json_t *rows = rows_of(bytes, size);
    json_t *clean = json_pack("[{s:s, s:i, s:f}, {s:s, s:i, s:f}]", "name", "qkv é", "m", 4096,
                              "min", 21.5, "name", "out", "m", 64, "min", 650000.0);
    if (!json_equal(rows, clean))
        fail_msg("misread: %s", bytes);
    json_decref(clean);
    json_decref(rows);
}

static void every_way_of_saving_reads_alike(void **state) {
    (void)state;
    static const char *const files[] = {
        CLEAN,
        "\xef\xbb\xbf" CLEAN,
        "\xef\xbb\xbf" CLEAN "\x1a",
        CLEAN "\x1a",
        "# \x01\x7f\n" CLEAN,
        "name,m,min\r\nqkv é,4096,21.5\r\nout,64,650000",
        "name,m,min\rqkv \xe9,4096,21.5\rout,64,650000\r\x1a",
        "sep=;\nName;M;MIN;\nqkv\u00a0é;4\u202f096;21,5;\n;;;\nout;64;650.000,0;\n",
        "min\tm\tname\n21.5\t4096.0\tqkv é\n \n6.5E+05\t64\tout\n",
        "\"name\", \"m\", \"min\"\n\"qkv é\" , \"4096\",21.5\n out ,64,\"650,000.0\"\n",
        "Limits for \"m\", May 2026,,\n\n# m,min\n" CLEAN "\n#old,1,2\n\"# a note, quoted\",,\n",
        ",name,m,min # header\n,qkv é,4096,21.5 # fast\n,name,m,min\n,\"out\",64,\"650000\" # "
        "slow\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_like_clean(files[i], strlen(files[i]));
    static const uint16_t wide[] = u"\ufeff" CLEAN "\x1a";
    char bytes[sizeof wide];
    for (size_t big = 0; big < 2; big++) {
        for (size_t i = 0; i < sizeof wide; i++)
            bytes[i] = (char)(wide[i / 2] >> (i % 2 != big ? 8 : 0));
        assert_like_clean(bytes, sizeof wide - 2);
        json_t *rows = NULL;
        assert_int_equal(table_parse("t.csv", bytes + 2, sizeof wide - 4, columns, &rows),
                         STATUS_USAGE);
        assert_contains(error_text(), "UTF-16 with no byte-order mark");
    }
}

static void text_stays_text(void **state) {
    (void)state;
    const char file[] = "m,name\n1,\"a, \"\"b\"\"\n# c\"\n2,#3 5\" disk\n";
    json_t *rows = rows_of(file, strlen(file));
    assert_string_equal(props_text(json_array_get(rows, 0), "name"), "a, \"b\"\n# c");
    assert_string_equal(props_text(json_array_get(rows, 1), "name"), "#3 5\" disk");
    json_decref(rows);
}

static void what_is_unclear_is_refused_with_its_line(void **state) {
    (void)state;
    static const char *const files[][2] = {
        {"m\n\"1,024\"\n", "t.csv, line 2: m: '1,024' is ambiguous"},
        {"m;min\r\n\r\n1;4.096\r\n", "line 3: min: '4.096' is ambiguous"},
        {"m,name\n1,\"two\nlines\"\n4.096,x\n", "line 4: m: '4.096' is ambiguous"},
        {"m,min\n1,024\n", "line 2: min: '024' starts with 0"},
        {"m,min\n1,650,000\n", "line 2: '000' is under no column"},
        {"m\n2.5\n", "not a whole number"},
        {"m\n0\n", "above 0"},
        {"m\n-1\n", "not a number"},
        {"m\nnan\n", "not a number"},
        {"m\n1 2\n", "not a number"},
        {"m\n#N/A\n", "not a number"},
        {"m\n2e6\n", "at most 1000000"},
        {"name,m\nx,\n", "line 2: no value for m"},
        {"name,m\nx,1\nTotal,1\n", "line 3: 'Total' looks like a row of sums"},
        {"title\nm,nmae\n1,x\n", "line 2: unknown column 'nmae' (did you mean name?)"},
        {"m,M\n1,2\n", "twice"},
        {"name,min\nx,2\n", "line 1: the column 'm' is missing"},
        {"x,1\nname,m\ny,2\n", "line 1: this row is above the header"},
        {"1,2\n", "t.csv: no header"},
        {"m\n# nothing\n", "line 1: no rows"},
        {"m,name\n1,\"open\n2,x\n", "line 2: a quote is never closed"},
        {"m,name\n1,\"a\"b\n", "closing quote"},
        {" \n", "empty"},
        {"PK\3\4", "workbook"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        json_t *rows = NULL;
        assert_int_equal(table_parse("t.csv", files[i][0], strlen(files[i][0]), columns, &rows),
                         STATUS_USAGE);
        assert_contains(error_text(), files[i][1]);
        assert_null(rows);
    }
}

static void numbers_with_marks(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double value;
    } rows[] = {{"0.125", 0.125},      {"0,125", 0.125},      {"1234.567", 1234.567},
                {"1,024,000", 1024e3}, {"1.024.000", 1024e3}, {"1'024", 1024},
                {"4.096E+03", 4096},   {"1 234,5", 1234.5},   {"4.0960", 4.096}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double value = 0;
        assert_ok(table_number_parse(rows[i].text, &value));
        assert_true(value == rows[i].value);
    }
}

static void endless_and_unreadable_files_are_refused(void **state) {
    (void)state;
    json_t *rows = NULL;
    assert_int_equal(table_read("/dev/zero", columns, &rows), STATUS_USAGE);
    assert_contains(error_text(), "at most 1 MiB");
    assert_int_equal(table_read("/", columns, &rows), STATUS_USAGE);
    assert_contains(error_text(), "/: cannot read");
}

static void damage_gives_sound_rows_or_an_error(void **state) {
    (void)state;
    static const char marks[] = "\",;\t\n\r# .0\0\xff\xfe\xd8\xc3";
    for (uint64_t seed = 0; seed < 3000; seed++) {
        char file[] = CLEAN;
        for (uint64_t i = 0; i <= seed % 4; i++)
            file[random_draw(seed, 2 * i) % strlen(CLEAN)] =
                marks[random_draw(seed, 2 * i + 1) % strlen(CLEAN) % (sizeof marks - 1)];
        json_t *rows = NULL;
        if (table_parse("t.csv", file, strlen(CLEAN) - seed % 3, columns, &rows) != STATUS_OK)
            assert_contains(error_text(), "t.csv");
        for (size_t i = 0; i < json_array_size(rows); i++)
            assert_in_range(props_int(json_array_get(rows, i), "m", 0), 1, 1000000);
        json_decref(rows);
    }
}

int main(void) {
    props_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_reads_alike),
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(what_is_unclear_is_refused_with_its_line),
        cmocka_unit_test(numbers_with_marks),
        cmocka_unit_test(endless_and_unreadable_files_are_refused),
        cmocka_unit_test(damage_gives_sound_rows_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* mask: hides every value that a tag reaches. The records wait in a spool until the input has ended
 * and every field has been judged, so a refusal writes nothing. */
#include "ops/lineage/copies.h"
#include "ops/lineage/discretion.h"
#include "ops/lineage/verdicts.h"

#include <nettle/hmac.h>
#include <stdlib.h>

#include "format/json/members.h"
#include "format/json/write.h"
#include "format/rebuild.h"
#include "input/plan.h"
#include "io/input.h"
#include "operator/output/column_types.h"
#include "store/spool.h"
#include "trace/recorder.h"

enum {
    SHORTEST_KEY = 16
};

struct masker {
    struct stream_operator base;
    struct context *context;
    const struct lineage_config *config;
    struct sink *sink;
    struct verdicts verdicts;
    struct hmac_sha256_ctx keyed;
    struct spool spool;
    struct discretion discretion;
    struct field_list fields;
    struct field_list unmasked;  /* The same fields as they came, once a namesake needs them. */
    const struct record *record; /* The one that they are of. */
    struct rebuilder rebuilder;
    struct buffer packed, path;
    json_t *hidden;  /* The top-level fields that are hidden whole. */
    json_t *changed; /* Those in which anything is hidden. */
    json_t *repeats; /* From trace_repeated_names. */
    uint64_t *masked;
    struct copies copies;
    bool has_warned_of_namesake, has_warned_of_json;
    bool has_warned_of_copy[COPY_CERTAIN + 1];
    bool seeks_copies; /* In the second walk over a record, once its tagged values are hidden. */
    bool is_judging;   /* In the first pass, which writes nothing. */
};

static bool take(struct stream_operator *base, size_t input, struct entries entries,
                 struct error *error)
{
    struct masker *self = (struct masker *)base;
    (void)input;
    for (size_t i = 0; i < entries.count; i++)
        if (!spool_add(&self->spool, entry_pack(entries_at(entries, i), 0, &self->packed), error))
            return false;
    return true;
}

/* A hash is of the decoded text, as a key is, so that hashed columns still join. */
static struct value hidden(struct masker *self, const struct value *value)
{
    uint8_t digest[SHA256_DIGEST_SIZE];
    if (self->config->method == MASK_NULL)
        return value_null();
    if (self->config->method != MASK_HASH || self->is_judging)
        return value_of(VALUE_TEXT, SLICE("***"));
    struct slice text = value_text(value, &self->fields.arena);
    char *hex = arena_alloc(&self->fields.arena, 2 * sizeof digest);
    hmac_sha256_update(&self->keyed, text.size, (const uint8_t *)text.data);
    hmac_sha256_digest(&self->keyed, sizeof digest, digest);
    for (size_t i = 0; i < 2 * sizeof digest; i++)
        hex[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return value_of(VALUE_TEXT, (struct slice){hex, 2 * sizeof digest});
}

/* Where a list of fields is in its record. */
struct level {
    bool are_named;  /* They are an object's members, and not an array's items. */
    bool is_covered; /* Something around them is an envelope, or has a tag on a part. */
};

static bool mask_fields(struct masker *self, struct field_list *fields, struct level level,
                        struct error *error);

static void write_array(struct buffer *out, const struct field_list *items)
{
    buffer_add_byte(out, '[');
    for (size_t i = 0; i < items->count; i++) {
        if (i)
            buffer_add_byte(out, ',');
        json_write_value(out, &items->items[i].value);
    }
    buffer_add_byte(out, ']');
}

/* Masks the parts of an object or array. The items of an array have the array's own path. */
static bool mask_inside(struct masker *self, struct value *value, bool is_covered,
                        struct error *error)
{
    struct field_list inner = {0};
    struct buffer text = {0};
    bool is_object = value_is_object(value);
    uint64_t before = *self->masked;
    if (is_object)
        json_add_members(&inner, value_spelling(value));
    else
        json_add_elements(&inner, value_spelling(value));
    struct level level = {.are_named = is_object, .is_covered = is_covered};
    bool done = mask_fields(self, &inner, level, error);
    if (*self->masked > before) {
        if (is_object)
            json_write_object(&text, inner.items, inner.count);
        else
            write_array(&text, &inner);
        *value = value_of(VALUE_NESTED, arena_copy(&self->fields.arena, buffer_slice(&text)));
    }
    buffer_release(&text);
    fields_release(&inner);
    return done;
}

/* A member with the name of a tagged column may be something else, as shop.email is beside a
 * customer's email. It is hidden if it repeats that column's value, and else gets a warning. */
static bool repeats_namesake(struct masker *self, const struct field *member)
{
    struct slice path = buffer_slice(&self->path);
    const char *dot = memrchr(path.data, '.', path.size);
    struct slice name = slice_between(dot + 1, slice_end(path));
    if (!self->unmasked.count)
        fields_add_record(&self->unmasked, self->record);
    for (size_t i = 0; i < self->unmasked.count; i++) {
        const struct field *top = &self->unmasked.items[i];
        if (path_name_is(name, top->name, false) &&
            fields_same_value(&top->value, &member->value, &self->unmasked.arena))
            return true;
    }
    if (!self->is_judging && !self->has_warned_of_namesake) {
        self->has_warned_of_namesake = true;
        context_warn(
            self->context,
            "%s is named like a tagged column, but no tag is on it, so it is not masked; to "
            "hide it, tag it by that whole path",
            phrase_quoted(buffer_slice(&self->path)).text);
    }
    return false;
}

/* What the header calls a column, if it may have that name twice; else no data. A record that has
 * gained a field, as from its folder's name, has only the distinct names in its shape. */
static struct slice name_in_header(const struct masker *self, size_t index)
{
    const struct shape *shape = self->record->shape;
    if (shape->distinct.count)
        return shape->names.items[index];
    if (!json_object_size(self->repeats))
        return (struct slice){0};
    struct slice name = self->fields.items[index].name;
    return tree_text(json_object_getn(self->repeats, name.data, name.size));
}

/* The second of two columns with one name is called NAME_2, and has the tags of both names. */
static bool cover_of_column(struct masker *self, size_t index, enum cover *cover,
                            struct error *error)
{
    struct slice repeated = name_in_header(self, index);
    *cover = COVERS_NOTHING;
    if (repeated.data) {
        const struct verdict *first = verdict_on(&self->verdicts, repeated, error);
        if (!first)
            return false;
        *cover = first->cover;
        if (*cover == COVERS_ALL)
            return true;
    }
    const struct verdict *own = verdict_on(&self->verdicts, buffer_slice(&self->path), error);
    if (!own)
        return false;
    *cover = MAX(*cover, own->cover);
    /* A column such as user.email is a member that some program has flattened. */
    if (*cover != COVERS_ALL && own->is_namesake &&
        repeats_namesake(self, &self->fields.items[index]))
        *cover = COVERS_ALL;
    return true;
}

static bool cover_of_member(struct masker *self, const struct field *member, struct level level,
                            enum cover *cover, struct error *error)
{
    const struct verdict *verdict = verdict_on(&self->verdicts, buffer_slice(&self->path), error);
    if (!verdict)
        return false;
    *cover = verdict->cover;
    if (*cover == COVERS_ALL || !level.are_named || !verdict->is_namesake)
        return true;
    if (level.is_covered || repeats_namesake(self, member))
        *cover = COVERS_ALL;
    return true;
}

static void hide(struct masker *self, struct value *value)
{
    *value = hidden(self, value);
    ++*self->masked;
}

/* Text in a field of any name may be a row in JSON. */
static bool is_tagged_json(struct masker *self, const struct value *value)
{
    if (!verdicts_tag_text(&self->verdicts, value_text(value, &self->fields.arena), true))
        return false;
    if (!self->is_judging && !self->has_warned_of_json) {
        self->has_warned_of_json = true;
        context_warn(self->context,
                     "%s holds JSON text with a member that is named like a tagged column, so such "
                     "text is masked whole",
                     phrase_quoted(buffer_slice(&self->path)).text);
    }
    return true;
}

static bool mask_copy(struct masker *self, struct value *value, struct error *error)
{
    if (value->type == VALUE_NESTED)
        return mask_inside(self, value, false, error);
    enum copy_finding finding =
        copies_find(&self->copies, &self->verdicts, buffer_slice(&self->path), value);
    if (finding == COPY_CERTAIN)
        hide(self, value);
    if (finding == COPY_NONE || self->has_warned_of_copy[finding])
        return true;
    self->has_warned_of_copy[finding] = true;
    context_warn(
        self->context,
        "%s has no tag, but repeats a tagged value of its record, %s; to hide it always, tag it",
        phrase_quoted(buffer_slice(&self->path)).text,
        finding == COPY_CERTAIN ? "so it is masked where it does"
                                : "which may be chance, so it is not masked");
    return true;
}

/* Where a tag is on part of what is only text here, all of the text goes. */
static bool mask_value(struct masker *self, struct value *value, enum cover cover, bool is_covered,
                       struct error *error)
{
    if (cover != COVERS_ALL && value->type == VALUE_NESTED)
        return mask_inside(self, value, is_covered || cover, error);
    bool may_be_row = cover == COVERS_MAYBE || is_covered;
    if (cover >= COVERS_PART ||
        (may_be_row && verdicts_tag_text(&self->verdicts, value_spelling(value), false)) ||
        is_tagged_json(self, value)) {
        if (!self->is_judging)
            copies_note(&self->copies, &self->verdicts, value, cover == COVERS_ALL);
        hide(self, value);
    }
    return true;
}

static void declare_hidden(struct masker *self, struct slice name)
{
    if (json_object_getn(self->hidden, name.data, name.size))
        return;
    json_object_setn_new_nocheck(self->hidden, name.data, name.size, json_true());
    trace_dependency(self->context->recorder, name, 0, name, DEPENDENCY_TRANSFORMATION, true);
}

static void note_change(struct masker *self, struct slice name, uint64_t masked_before)
{
    if (*self->masked > masked_before && !json_object_getn(self->changed, name.data, name.size))
        json_object_setn_new_nocheck(self->changed, name.data, name.size, json_true());
}

/* What stands for a hidden value is text, unless it is null. */
static bool type_of_column(const void *owner, struct slice name, bool is_set,
                           struct known_type *type)
{
    const struct masker *self = owner;
    const json_t *member;
    bool is_changed = false;
    (void)is_set;
    EACH_MEMBER (self->changed, member)
        is_changed |= plan_set_reaches(MEMBER_NAME, name, false);
    if (!is_changed || self->config->method == MASK_NULL)
        return false;
    struct known_type before = context_field_type(self->context, 0, name);
    bool may_be_nested =
        !before.certainty || type_is_nested(&before.type) || before.type.kind == TYPE_JSON;
    *type = may_be_nested ? (struct known_type){0} : known_type_of(TYPE_STRING);
    return true;
}

static bool mask_fields(struct masker *self, struct field_list *fields, struct level level,
                        struct error *error)
{
    size_t above = self->path.size;
    bool is_top = fields == &self->fields;
    for (size_t i = 0; i < fields->count; i++, self->path.size = above) {
        struct field *field = &fields->items[i];
        enum cover cover;
        uint64_t masked = *self->masked;
        if (value_is_null(&field->value))
            continue;
        buffer_repeat(&self->path, '.', level.are_named && !is_top);
        buffer_add(&self->path, field->name);
        if (self->seeks_copies) {
            if (!mask_copy(self, &field->value, error))
                return false;
            if (is_top)
                note_change(self, field->name, masked);
            continue;
        }
        bool is_judged = is_top ? cover_of_column(self, i, &cover, error)
                                : cover_of_member(self, field, level, &cover, error);
        if (!is_judged || !mask_value(self, &field->value, cover, level.is_covered, error))
            return false;
        if (is_top)
            note_change(self, field->name, masked);
        if (is_top && cover == COVERS_ALL)
            declare_hidden(self, field->name);
    }
    return true;
}

static bool mask_record(struct masker *self, struct error *error)
{
    const struct level top = {.are_named = true};
    copies_clear(&self->copies);
    self->seeks_copies = false;
    if (!mask_fields(self, &self->fields, top, error))
        return false;
    self->seeks_copies = true;
    return !self->copies.originals.count || mask_fields(self, &self->fields, top, error);
}

/* Masks one spooled record, and writes it unless this is the first pass. */
static bool mask_spooled(struct masker *self, struct slice item, struct error *error)
{
    struct record record = entry_unpack(item, 0, &self->packed)->record;
    uint64_t before = *self->masked;
    fields_clear(&self->fields);
    fields_add_record(&self->fields, &record);
    if (self->unmasked.count)
        fields_clear(&self->unmasked);
    self->record = &record;
    bool done = mask_record(self, error);
    self->record = NULL;
    if (!done || self->is_judging)
        return done;
    if (*self->masked > before)
        record = record_rebuild(&self->rebuilder, &record, &self->fields, &self->context->shapes);
    return sink_write(self->sink, &(struct row){.edits = &no_edits, .first = &record}, error);
}

static bool mask_all(struct masker *self, struct error *error)
{
    struct spool_reader reader = {.spool = &self->spool};
    bool done = true;
    *self->masked = 0;
    while (done && spool_has_more(&reader)) {
        struct slice item;
        done = spool_read(&reader, &item, error) && mask_spooled(self, item, error);
    }
    spool_reader_release(&reader);
    return done;
}

static bool finish(struct stream_operator *base, struct error *error)
{
    struct masker *self = (struct masker *)base;

    self->is_judging = true;
    self->repeats = trace_repeated_names(self->context->recorder);
    discretion_end_reading(&self->discretion);
    bool is_judged =
        verdicts_init(&self->verdicts, self->context, self->config, error) && mask_all(self, error);
    discretion_speak(&self->discretion, &self->verdicts, is_judged ? NULL : error);
    if (!is_judged)
        return false;
    self->is_judging = false;
    if (!*self->masked && spool_size(&self->spool))
        context_warn(self->context, "no tag reaches any value, so nothing was masked");
    return mask_all(self, error);
}

static bool read_key(struct masker *self, struct error *error)
{
    const char *file = self->config->key_file, *usual = getenv("ETIDE_MASK_KEY");
    struct buffer text = {0};
    if (self->config->method != MASK_HASH && file)
        return error_usage(error, "--key-file applies to --method hash");
    if (self->config->method != MASK_HASH)
        return true;
    if (file && !input_read_all(input_open_file(file, error), &text, error)) {
        buffer_release(&text);
        return false;
    }
    if (!usual)
        usual = "";
    struct slice key = slice_trim(file ? buffer_slice(&text) : slice_of(usual));
    hmac_sha256_set_key(&self->keyed, key.size, (const uint8_t *)key.data);
    buffer_release(&text);
    if (!key.size)
        return error_usage(error, "a hash without a secret can be reversed by guessing; "
                                  "give a key with --key-file FILE or ETIDE_MASK_KEY");
    if (key.size < SHORTEST_KEY)
        context_warn(self->context, "the key has under %d bytes, so it could be guessed",
                     SHORTEST_KEY);
    return true;
}

static void close_masker(struct stream_operator *base)
{
    struct masker *self = (struct masker *)base;
    discretion_release(&self->discretion);
    verdicts_release(&self->verdicts);
    copies_release(&self->copies);
    fields_release(&self->unmasked);
    spool_release(&self->spool);
    fields_release(&self->fields);
    rebuilder_release(&self->rebuilder);
    buffer_release(&self->packed);
    buffer_release(&self->path);
    json_decref(self->hidden);
    json_decref(self->changed);
    json_decref(self->repeats);
    memory_free(self);
}

struct stream_operator *lineage_mask_open(struct context *context, const void *config,
                                          struct error *error)
{
    static const struct operator_type type = {
        .take = take, .finish = finish, .close = close_masker};
    static const struct column_typer typer = {.type_of = type_of_column};
    struct masker *self = memory_alloc(sizeof *self);
    *self = (struct masker){.base.type = &type,
                            .context = context,
                            .config = config,
                            .hidden = json_object(),
                            .changed = json_object(),
                            .spool.patience = MIN(budget_share(&context->budget, 8), 16 << 20)};
    self->masked = stats_counter(&context->stats, "masked", COUNTER_NOTE);
    context_describe(context)->times = (struct time_use){.is_known = true};
    context_describe(context)->limits_itself = true;
    context_describe(context)->batches.needs_no_state = true;
    context_observe_lineage(context);
    context_use_typer(context, &typer, self);
    if (read_key(self, error))
        self->sink = context_open_main(context, (struct row_form){&no_edits, true}, error);
    if (!self->sink) {
        close_masker(&self->base);
        return NULL;
    }
    discretion_init(&self->discretion, context);
    return &self->base;
}

/* The input whose text comes from a generator. */
#include "io/input.h"

struct generated_input {
    struct input input;
    struct generator *generator;
    struct buffer text;
    size_t taken;
};

static enum read_result read_generated(struct input *input, char *to, size_t *size,
                                       struct error *error)
{
    struct generated_input *self = (struct generated_input *)input;
    if (self->taken == self->text.size) {
        self->taken = self->text.size = 0;
        if (!self->generator->fill(self->generator, &self->text, error))
            return READ_FAILED;
    }
    *size = MIN(*size, self->text.size - self->taken);
    memcpy(to, buffer_slice(&self->text).data + self->taken, *size);
    self->taken += *size;
    return *size ? READ_DATA : READ_END;
}

static void close_generated(struct input *input)
{
    buffer_release(&((struct generated_input *)input)->text);
    memory_free(input);
}

struct input *input_open_generated(struct generator *generator)
{
    struct generated_input *self = memory_alloc(sizeof *self);
    *self = (struct generated_input){
        .input = {read_generated, close_generated, generator->name, -1, false},
        .generator = generator};
    return &self->input;
}

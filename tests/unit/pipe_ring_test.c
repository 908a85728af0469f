/* What is written through a pipe ring stays right, whatever the reader does with it. This process
 * is at both ends of the pipe, and a child holds the reader's promise. */
#include "support.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/pipe_ring.h"
#include "io/process/pipe_locks.h"

enum {
    PIECE = 30000, /* It fits any pipe, and is no multiple of a page. */
    PIECES_FOR_RING = (5 << 20) / PIECE
};

struct crossing {
    int ends[2];
    struct pipe_ring ring;
    pid_t promiser;
    int hold; /* The child ends when this is closed. */
    size_t written;
};

static void start_promiser(struct crossing *crossing)
{
    int hold[2];
    char byte = 0;
    assert_int_equal(pipe(hold), 0);
    crossing->promiser = fork();
    if (!crossing->promiser) {
        close(hold[1]);
        pipe_promise_to_copy(crossing->ends[0]);
        _exit(write(crossing->ends[1], &byte, 1) != 1 || read(hold[0], &byte, 1) != 0);
    }
    close(hold[0]);
    crossing->hold = hold[1];
    assert_int_equal(read(crossing->ends[0], &byte, 1), 1);
}

static void end_promiser(struct crossing *crossing)
{
    close(crossing->hold);
    assert_int_equal(waitpid(crossing->promiser, NULL, 0), crossing->promiser);
    crossing->promiser = 0;
}

static int set_up(void **state)
{
    struct crossing *crossing = memory_zeroed(1, sizeof *crossing);
    *state = crossing;
    return pipe(crossing->ends);
}

static int tear_down(void **state)
{
    struct crossing *crossing = *state;
    if (crossing->promiser)
        end_promiser(crossing);
    pipe_ring_release(&crossing->ring);
    close(crossing->ends[0]);
    close(crossing->ends[1]);
    memory_free(crossing);
    return 0;
}

/* Each piece is one byte over and over. Returns that. */
static char write_piece(struct crossing *crossing)
{
    char piece[PIECE], byte = (char)(crossing->written++ % 127);
    struct slice rest = pipe_ring_write(&crossing->ring, crossing->ends[1],
                                        (struct slice){memset(piece, byte, PIECE), PIECE});
    assert_int_equal(write(crossing->ends[1], rest.data, rest.size), rest.size);
    return byte;
}

static void read_piece(int descriptor, char byte)
{
    char piece[PIECE], expected[PIECE];
    assert_int_equal(read(descriptor, piece, PIECE), PIECE);
    assert_true(memcmp(piece, memset(expected, byte, PIECE), PIECE) == 0);
}

static void pass_pieces(struct crossing *crossing)
{
    for (size_t i = 0; i < PIECES_FOR_RING; i++)
        read_piece(crossing->ends[0], write_piece(crossing));
}

static void pages_are_lent_only_to_a_reader_that_has_promised_to_copy(void **state)
{
    struct crossing *crossing = *state;
    pass_pieces(crossing);
    assert_true(crossing->ring.is_given_up);

    crossing->ring = (struct pipe_ring){0};
    start_promiser(crossing);
    pass_pieces(crossing);
    pass_pieces(crossing);
    assert_non_null(crossing->ring.mapping);
    char last = write_piece(crossing);
    pipe_ring_release(&crossing->ring);
    read_piece(crossing->ends[0], last);
}

static void pages_that_a_later_reader_splices_onward_keep_their_bytes(void **state)
{
    struct crossing *crossing = *state;
    int onward[2];
    assert_int_equal(pipe(onward), 0);
    start_promiser(crossing);
    pass_pieces(crossing);
    char held = write_piece(crossing);
    assert_non_null(crossing->ring.mapping);
    end_promiser(crossing);
    assert_int_equal(splice(crossing->ends[0], NULL, onward[1], NULL, PIECE, 0), PIECE);

    start_promiser(crossing); /* A third reader's promise says nothing of the second. */
    pass_pieces(crossing);
    read_piece(onward[0], held);
    close(onward[0]);
    close(onward[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(pages_are_lent_only_to_a_reader_that_has_promised_to_copy,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(pages_that_a_later_reader_splices_onward_keep_their_bytes,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

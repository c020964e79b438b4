/* The messages that a client and a server exchange over TCP. A message starts with "GMBR", the
 * protocol's version (2 bytes), its kind (2 bytes) and the length of its body (4 bytes), all
 * big-endian. The body is a JSON object with the fields that the kind requires. */
#pragma once

#include "base/props.h"

enum { MESSAGE_VERSION = 1, MESSAGE_HEADER_BYTES = 12, MESSAGE_MAX_BYTES = 65536 };

/* Each row says who sends the message, and which fields it has or what it means. */
typedef enum message_kind {
    MESSAGE_NONE,
    MESSAGE_HEARTBEAT, /* either side: it is still alive */
    MESSAGE_HELLO,     /* client: token */
    MESSAGE_ADMITTED,  /* server: busy */
    MESSAGE_WELCOME,   /* server, when the client's turn has come: host, library */
    MESSAGE_PREPARE,   /* client: write, gpu, pool, bytes, block, seed */
    MESSAGE_OFFER,     /* server: worker, key, address, staged, device */
    MESSAGE_POISON,    /* client: overwrite what was written so far */
    MESSAGE_CHECK,     /* client: verify what was written */
    MESSAGE_RELEASE,   /* client: the case is over */
    MESSAGE_DONE,      /* server: the answer to POISON, CHECK and RELEASE */
    MESSAGE_REFUSAL,   /* server, in place of an answer: reason, wrong, unsupported */
    MESSAGE_BYE,       /* client: the last message */
    MESSAGE_DROP,      /* server, the last message: reason */
    MESSAGE_KINDS,
} message_kind;

/* These are the names of the fields that only the protocol uses. The others are in
 * record/keys.h. */
#define FIELD_TOKEN "token"             /* the bytes of the token */
#define FIELD_BUSY "busy"               /* the server is serving another client */
#define FIELD_WRITE "write"             /* the data goes from the client to the server */
#define FIELD_GPU "gpu"                 /* the server's buffer is to be on its GPU */
#define FIELD_POOL "pool"               /* both sides are to stage their buffers */
#define FIELD_BLOCK "block"             /* the size of a block in bytes */
#define FIELD_WORKER "worker"           /* the address of the server's UCX worker */
#define FIELD_KEY "key"                 /* UCX's remote key for the registered memory */
#define FIELD_ADDRESS "address"         /* where that memory starts */
#define FIELD_STAGED "staged"           /* the server stages its buffer */
#define FIELD_ABOUT "about"             /* optional: the description of the server's device */
#define FIELD_WRONG "wrong"             /* the server found corrupted data */
#define FIELD_UNSUPPORTED "unsupported" /* the server lacks what was requested */

/* Whoever holds a message owns its body. */
typedef struct message {
    message_kind kind;
    json_t *body;
} message;

/* Parses the message that starts at `bytes`, and sets `used` to its length. If it has not all
 * arrived yet, the kind is MESSAGE_NONE. The counts in a parsed message are never negative. An
 * error never quotes the bytes, since they may hold a token. */
MUST_CHECK status message_parse(const unsigned char *bytes, size_t count, message *parsed,
                                size_t *used);
/* Returns the encoded message, which the caller frees. A NULL body is sent as an empty one. */
unsigned char *message_encode(message_kind kind, const json_t *body, size_t *count);
void message_clear(message *self);

/* Sets a field of raw bytes, which are sent as hexadecimal digits. */
void message_set_bytes(json_t *body, const char *key, const void *bytes, size_t count);
/* Returns the raw bytes of such a field in a parsed message. The caller frees them. */
unsigned char *message_bytes(const json_t *body, const char *key, size_t *count);

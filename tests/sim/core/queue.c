#include "core/queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEGACY_STREAM = 1 };

typedef struct mark_task {
    task header;
    mark *mark;
} mark_task;

static task *task_list_add(task_list *list, const task *work) {
    task *copy = memcpy(sim_allocate(work->bytes), work, work->bytes);
    copy->next = NULL;
    *(list->last ? &list->last->next : &list->first) = copy;
    list->last = copy;
    return copy;
}

static void task_list_drop_first(task_list *list) {
    task *first = list->first;
    list->first = first->next;
    if (!list->first)
        list->last = NULL;
    free(first);
}

void task_list_append(task_list *list, const task_list *more) {
    for (const task *each = more->first; each; each = each->next)
        task_list_add(list, each);
}

void task_list_clear(task_list *list) {
    while (list->first)
        task_list_drop_first(list);
}

queue *queue_of(const void *stream, const char *call) {
    if ((uintptr_t)stream > LEGACY_STREAM)
        return object_check_current(stream, OBJECT_STREAM, call);
    gpu *owner = gpu_need_current(call);
    if (!owner->default_queue)
        owner->default_queue = object_create(OBJECT_DEFAULT_STREAM, owner, sizeof(queue));
    return owner->default_queue;
}

void queue_forget_poll(queue *self) {
    mark_release(self->polled);
    self->polled = NULL;
}

static void queue_push(queue *self, const task *work) {
    gpu *owner = self->header.owner;
    queue_forget_poll(self);
    owner->used_queues += !self->used;
    self->used = true;
    if (owner->pending++ == 0 && !owner->advanced_by_neighbour) {
        owner->epoch = owner->host_time = fmax(owner->host_time, owner->latest);
        owner->real_epoch = sim_real_seconds();
    }
    task *copy = task_list_add(&self->tasks, work);
    copy->submitted = owner->host_time;
    copy->epoch = owner->epoch;
}

static bool mark_reach(task *work, queue *on) {
    mark *self = ((mark_task *)work)->mark;
    on->time = fmax(on->time, work->submitted);
    self->reached = true;
    self->queue = NULL;
    self->time = on->time;
    self->stamp = on->time - self->owner->unseen;
    self->epoch = work->epoch;
    mark_release(self);
    return true;
}

static bool mark_await(task *work, queue *on) {
    mark *self = ((mark_task *)work)->mark;
    if (!mark_advance(self))
        return false;
    double shift = self->owner == on->header.owner ? 0 : work->epoch - self->epoch;
    on->time = fmax(on->time, self->time + shift);
    mark_release(self);
    return true;
}

static mark *queue_push_mark(queue *self) {
    mark *made = sim_allocate(sizeof *made);
    *made = (mark){.references = 2, .queue = self, .owner = self->header.owner};
    mark_task work = {{.run = mark_reach, .bytes = sizeof work}, made};
    queue_push(self, &work.header);
    return made;
}

void queue_follow(queue *self, mark *awaited) {
    if (self->capturing)
        sim_violation("a stream waits for an event while it is being captured");
    if (awaited->reached || awaited->queue == self)
        return;
    awaited->references++;
    mark_task work = {{.run = mark_await, .bytes = sizeof work}, awaited};
    queue_push(self, &work.header);
}

static void queue_follow_queue(queue *self, queue *other) {
    if (other->capturing)
        sim_violation("the default stream is used while a blocking stream is being captured");
    if (!other->tasks.first)
        return;
    mark *end = queue_push_mark(other);
    queue_follow(self, end);
    mark_release(end);
}

/* The default stream and the blocking streams each wait for the other's earlier work. */
static void queue_take_turn(queue *self) {
    const gpu *owner = self->header.owner;
    if (self->blocking && owner->default_queue)
        queue_follow_queue(self, owner->default_queue);
    if (self != owner->default_queue)
        return;
    for (queue *each = object_first(OBJECT_STREAM); each; each = (queue *)each->header.next)
        if (each->header.owner == owner && each->blocking)
            queue_follow_queue(self, each);
}

static void work_begin(gpu *owner) {
    if (owner->unfinished_work++ == 0 && owner->work_ended > 0)
        owner->longest_idle = fmax(owner->longest_idle, sim_real_seconds() - owner->work_ended);
}

/* Gives the real time at which a virtual time comes, at the scenario's pace. */
static double paced_time(const gpu *owner, double time) {
    return owner->real_epoch + scenario_number("pace") * (time - owner->epoch);
}

static void work_end(gpu *owner, double time) {
    if (--owner->unfinished_work == 0)
        owner->work_ended = fmax(sim_real_seconds(), paced_time(owner, time));
}

void queue_submit_all(queue *self, const task_list *tasks) {
    if (self->capturing) {
        task_list_append(&self->captured, tasks);
        return;
    }
    queue_take_turn(self);
    for (const task *each = tasks->first; each; each = each->next) {
        work_begin(self->header.owner);
        queue_push(self, each);
    }
    self->queried = false;
    self->header.owner->host_time += self->header.owner->launch_seconds;
}

void queue_submit(queue *self, const task *work) {
    queue_submit_all(self, &(task_list){(task *)work, (task *)work});
}

void queue_spend(queue *self, const task *work, engine which, double seconds) {
    gpu *owner = self->header.owner;
    double start = fmax(fmax(self->time, work->submitted), owner->engine_free[which]);
    self->time = owner->engine_free[which] = start + seconds;
    gpu_tally(owner, TALLY_SECOND, seconds);
}

mark *queue_mark(queue *self) {
    if (self->capturing)
        sim_violation("an event or a wait on a stream that is being captured");
    queue_take_turn(self);
    return queue_push_mark(self);
}

void mark_release(mark *self) {
    if (self && --self->references == 0)
        free(self);
}

bool mark_advance(mark *self) {
    queue *on = self->queue;
    gpu *owner = self->owner;
    if (self->reached || on->advancing)
        return self->reached;
    on->advancing = true;
    while (!self->reached && !owner->hang && !gpu_error(owner) &&
           on->tasks.first->run(on->tasks.first, on)) {
        if (on->tasks.first->run != mark_reach && on->tasks.first->run != mark_await)
            work_end(owner, on->time);
        task_list_drop_first(&on->tasks);
        owner->pending--;
    }
    on->advancing = false;
    owner->latest = fmax(owner->latest, on->time);
    return self->reached;
}

double mark_delay(const mark *self) {
    return scenario_number("pace") ? paced_time(self->owner, self->time) - sim_real_seconds() : 0;
}

/* Uses up one reference. */
static int mark_wait_and_release(mark *self) {
    gpu *owner = self->owner;
    double nap = 20e-6;
    while (!mark_advance(self) && !gpu_error(owner)) {
        sim_sleep(nap);
        nap = fmin(nap * 1.5, 5e-3);
    }
    if (self->reached) {
        double delay = mark_delay(self);
        owner->host_time = fmax(owner->host_time, self->time);
        owner->unseen = 0;
        if (owner->host_time >= owner->latest)
            owner->advanced_by_neighbour = false;
        owner->pending++; /* under load, for the sensors */
        if (delay > 0)
            sim_sleep(delay);
        owner->pending--;
    }
    mark_release(self);
    return gpu_error(owner);
}

int mark_wait(mark *self) {
    self->references++; /* another thread may let go of it meanwhile */
    return mark_wait_and_release(self);
}

int queue_wait(queue *self) {
    return mark_wait_and_release(queue_mark(self));
}

/* Streams that were destroyed with work in them. */
static queue *orphans;

void queue_destroy(queue *self) {
    task_list_clear(&self->captured);
    self->capturing = false;
    self->header.owner->used_queues -= self->used;
    queue_forget_poll(self);
    object_retire(self);
    self->header.next = (object *)orphans;
    orphans = self;
    for (queue **link = &orphans; *link;) {
        queue *each = *link;
        if (each->tasks.first) {
            link = (queue **)&each->header.next;
        } else {
            *link = (queue *)each->header.next;
            free(each);
        }
    }
}

/* Appends a mark for each of the GPU's queues in a list that has work. */
static size_t queues_mark(queue *each, const gpu *owner, mark **ends, size_t count, size_t room) {
    for (; each; each = (queue *)each->header.next) {
        if (each->header.owner != owner || each->capturing || !each->tasks.first)
            continue;
        if (count == room)
            sim_violation("GPU %d has work in over %zu streams", owner->index, room);
        ends[count++] = queue_push_mark(each);
    }
    return count;
}

int queue_wait_all(gpu *owner) {
    enum { ROOM = 1024 };
    mark *ends[ROOM];
    size_t count = queues_mark(object_first(OBJECT_STREAM), owner, ends, 0, ROOM);
    count = queues_mark(object_first(OBJECT_DEFAULT_STREAM), owner, ends, count, ROOM);
    count = queues_mark(orphans, owner, ends, count, ROOM);
    for (size_t i = 0; i < count; i++)
        mark_wait_and_release(ends[i]);
    return gpu_error(owner);
}

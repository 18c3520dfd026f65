/* A front end's side of one channel. Calls wait for the simulator as long as it lives. */
#ifndef SIM_WORKLOAD_PROGRAM_PRODUCER_H
#define SIM_WORKLOAD_PROGRAM_PRODUCER_H

#include "sim/workload/program/queue.h"

struct producer {
	struct queue *queue;
	struct channel *channel;
	unsigned head;
	unsigned room; /* records to add before the next look at the tail */
};

void producer_attach(struct producer *producer, struct queue *queue, size_t channel);

/*
 * Waits for the channel that a REQUEST_FORK gives to @tid. Returns false if the thread of
 * @parent, which may be NULL, ended without making that request.
 */
bool producer_join(struct producer *producer, struct queue *queue, uint32_t tid,
		   const struct channel *parent, uint32_t parent_tid);

/* Attaches to the channel of @tid, or returns false if it has none. */
bool producer_find(struct producer *producer, struct queue *queue, uint32_t tid);

/* The same for a thread whose birth no front end saw: it is given a channel if need be. */
void producer_apply(struct producer *producer, struct queue *queue, struct thread_id id);

void producer_make_room(struct producer *producer);

/* @count is at most BLOCK_RECORDS. */
static inline void producer_push(struct producer *producer, const struct record *records,
				 unsigned count)
{
	struct channel *channel = producer->channel;
	unsigned head = producer->head;

	if (unlikely(producer->room < count))
		producer_make_room(producer);
	producer->room -= count;
	do
		channel->records[head++ % RING_RECORDS] = *records++;
	while (--count);
	producer->head = head;
	atomic_store_explicit(&channel->head, head, memory_order_release);
}

/* Adds a record that holds no instruction. @value is its ip or operand. */
void producer_mark(struct producer *producer, enum record_kind kind, uint64_t value);

/* Posts the channel's request, whose other fields are filled in, and waits until it is served. */
void producer_request(struct producer *producer, enum request_kind kind);
/* The same for a REQUEST_CALL, whose answer replaces @call. */
void producer_call(struct producer *producer, struct call *call);

#endif

/* Circular doubly linked lists, with the links inside the elements. */
#ifndef DRIVER_LIB_LIST_H
#define DRIVER_LIB_LIST_H

#include "driver/lib/base.h"

struct list {
	struct list *next, *prev;
};

static inline void list_init(struct list *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool list_empty(const struct list *list)
{
	return list->next == list;
}

static inline void list_append(struct list *list, struct list *link)
{
	link->prev = list->prev;
	link->next = list;
	list->prev->next = link;
	list->prev = link;
}

/* Leaves @link on no list, so removing it again does nothing. */
static inline void list_remove(struct list *link)
{
	link->prev->next = link->next;
	link->next->prev = link->prev;
	list_init(link);
}

/* The element that holds @link at @offset, or NULL once @link is the head of @list. */
static inline void *list_element(const struct list *list, struct list *link, size_t offset)
{
	return link == list ? NULL : (char *)link - offset;
}

#define list_first(list, type, member) \
	((type *)list_element(list, (list)->next, offsetof(type, member)))
#define list_next(list, item, member)                              \
	((__typeof__(item))list_element(list, (item)->member.next, \
					offsetof(__typeof__(*(item)), member)))

/* Both declare @item. The safe one lets the body remove or free it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type and a declarator take none. */
#define list_for_each(type, item, list, member)                 \
	for (type *item = list_first(list, type, member); item; \
	     item = list_next(list, item, member))
#define list_for_each_safe(type, item, list, member)                    \
	for (type *item = list_first(list, type, member), *item##_next; \
	     item && (item##_next = list_next(list, item, member), true); item = item##_next)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

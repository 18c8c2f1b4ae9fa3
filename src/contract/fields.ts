import * as z from 'zod/mini';

export const text = z.nullable(z.string());

export const time = z.string().check(z.refine((value) => !Number.isNaN(Date.parse(value))));

/** An object that keeps the fields that a later version adds. Its type names only those that this one knows. */
export function openObject<Shape extends z.core.$ZodShape>(shape: Shape): z.ZodMiniObject<Shape> {
  return z.looseObject(shape);
}

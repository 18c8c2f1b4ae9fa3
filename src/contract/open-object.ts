import * as z from 'zod/mini';

/** An object that keeps the fields that a later release adds. Its type names only those that this one knows. */
export function openObject<Shape extends z.core.$ZodShape>(shape: Shape): z.ZodMiniObject<Shape> {
  return z.looseObject(shape);
}

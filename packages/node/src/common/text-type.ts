/** Whether content of this media type is text. */
export function isTextType(type: string): boolean {
  return /^text\/|[/+](?:json|xml|yaml)\b/.test(type);
}

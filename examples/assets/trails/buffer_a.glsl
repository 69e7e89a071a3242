// Fades the last frame, and adds the stroke that each spark has made since then.
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 point = (fragCoord - 0.5 * iResolution.xy) / iResolution.y;
    vec3 light = texture(iChannel0, fragCoord / iResolution.xy).rgb * exp(-1.5 * iTimeDelta);
    for (int spark = 0; spark < SPARKS; spark++) {
        vec2 start = spark_position(spark, iTime - iTimeDelta);
        vec2 stroke = spark_position(spark, iTime) - start;
        float along = clamp(dot(point - start, stroke) / max(dot(stroke, stroke), 1e-9), 0.0, 1.0);
        float away = distance(point, start + along * stroke);
        light = max(light, 4.0 * spark_colour(spark) * exp(-160.0 * away));
    }
    fragColor = vec4(light, 1.0);
}
